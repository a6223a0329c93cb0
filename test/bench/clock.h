/* SPDX-License-Identifier: BSD-2-Clause */
#ifndef NICAFF_TEST_BENCH_CLOCK_H
#define NICAFF_TEST_BENCH_CLOCK_H

#include <time.h>

static inline double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

#endif
