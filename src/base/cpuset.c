/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "base/cpuset.h"

void cpuset_add(struct cpuset *set, unsigned int cpu)
{
	set->words[cpu / 64] |= 1ULL << cpu % 64;
}

bool cpuset_has(const struct cpuset *set, unsigned int cpu)
{
	return cpu < CPUSET_MAX && set->words[cpu / 64] >> cpu % 64 & 1;
}

bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
		if (a->words[i] & b->words[i])
			return true;
	return false;
}

unsigned int cpuset_next(const struct cpuset *set, unsigned int from)
{
	for (; from < CPUSET_MAX; from = (from / 64 + 1) * 64) {
		uint64_t above = set->words[from / 64] >> from % 64;

		if (above)
			return from + (unsigned int) __builtin_ctzll(above);
	}
	return CPUSET_MAX;
}

bool cpuset_is_empty(const struct cpuset *set)
{
	return cpuset_next(set, 0) == CPUSET_MAX;
}

static bool add_range(struct span range, struct cpuset *set)
{
	uint64_t first, last;

	if (!span_take_number(&range, 10, CPUSET_MAX - 1, &first))
		return false;
	last = first;
	if (span_skip(&range, "-") &&
	    !span_take_number(&range, 10, CPUSET_MAX - 1, &last))
		return false;
	for (uint64_t cpu = first; cpu <= last; cpu++)
		cpuset_add(set, (unsigned int) cpu);
	return !range.len && first <= last;
}

bool cpuset_parse(struct span text, struct cpuset *set)
{
	struct span range;

	memset(set, 0, sizeof(*set));
	while (span_next(&text, ",", &range)) {
		if (!add_range(range, set)) {
			memset(set, 0, sizeof(*set));
			return false;
		}
	}
	return true;
}
