/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What must hold of the fixture, whatever the machine and the settings.  Each
 * function returns the promise that is broken, or NULL.
 */
#ifndef NICAFF_TEST_INVARIANTS_H
#define NICAFF_TEST_INVARIANTS_H

#include "builder.h"

const char *fault_in_plan(void);

/* Every entry is there once, and each NIC's are in their first order. */
const char *fault_in_permutation(void);

/* Sorts the list by the plan, then applies a limit other than 0. */
const char *fault_in_applying(size_t limit);

#endif
