/* SPDX-License-Identifier: BSD-2-Clause */
/* Sets of CPUs, and the kernel's "0-3,8" form of them. */
#ifndef NICAFF_BASE_CPUSET_H
#define NICAFF_BASE_CPUSET_H

#include "base/span.h"

/* The most that Linux can be built for. */
#define CPUSET_MAX 8192

struct cpuset {
	uint64_t words[CPUSET_MAX / 64];
};

void cpuset_add(struct cpuset *set, unsigned int cpu);
bool cpuset_has(const struct cpuset *set, unsigned int cpu);
bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b);

/* The lowest member that is at least from, or CPUSET_MAX. */
unsigned int cpuset_next(const struct cpuset *set, unsigned int from);
bool cpuset_is_empty(const struct cpuset *set);

/* On failure the set is empty. */
bool cpuset_parse(struct span text, struct cpuset *set);

#endif
