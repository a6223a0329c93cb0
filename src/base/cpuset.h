/* SPDX-License-Identifier: BSD-2-Clause */
/* libc's CPU sets, at a size for any machine, and the kernel's "0-3,8" form. */
#ifndef NICAFF_BASE_CPUSET_H
#define NICAFF_BASE_CPUSET_H

#include <sched.h>

#include "base/span.h"

/* The most that Linux can be built for. */
#define CPUSET_MAX 8192

struct cpuset {
	cpu_set_t bits[CPUSET_MAX / CPU_SETSIZE];
};

bool cpuset_has(const struct cpuset *set, unsigned int cpu);
bool cpuset_intersects(const struct cpuset *a, const struct cpuset *b);
bool cpuset_is_empty(const struct cpuset *set);

/* The lowest member that is at least from, or CPUSET_MAX. */
unsigned int cpuset_next(const struct cpuset *set, unsigned int from);

/* On failure the set is empty. */
bool cpuset_parse(struct span text, struct cpuset *set);

#endif
