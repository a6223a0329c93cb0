/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/cpuset.h"

bool cpuset_has(const struct cpuset *set, unsigned int cpu)
{
	return CPU_ISSET_S(cpu, sizeof(set->bits), set->bits);
}

bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b)
{
	struct cpuset both;

	CPU_AND_S(sizeof(both.bits), both.bits, a->bits, b->bits);
	return !cpuset_is_empty(&both);
}

bool cpuset_is_empty(const struct cpuset *set)
{
	return !CPU_COUNT_S(sizeof(set->bits), set->bits);
}

unsigned int cpuset_next(const struct cpuset *set, unsigned int from)
{
	while (from < CPUSET_MAX && !cpuset_has(set, from))
		from++;
	return from;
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
		CPU_SET_S(cpu, sizeof(set->bits), set->bits);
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
