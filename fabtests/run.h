/* SPDX-License-Identifier: BSD-2-Clause */
/* Running cases and printing the results.  Each returns the exit status. */
#ifndef NICAFF_FABTESTS_RUN_H
#define NICAFF_FABTESTS_RUN_H

#include "cases.h"

struct run {
	const struct test_case *cases;
	size_t count;
	const char *expected; /* the caller's summary of each list, or NULL */
	bool required;	      /* it fails unless a case passes */
};

int run_cases(const struct run *run);
int run_baseline(void);

#endif
