/* SPDX-License-Identifier: BSD-2-Clause */
/* What the fuzzers share.  Each defines fuzz_one(), and aborts on a fault. */
#ifndef NICAFF_TEST_FUZZ_H
#define NICAFF_TEST_FUZZ_H

#include "../unit/invariants.h"

/* The fixture starts empty.  No NUL follows the input. */
void fuzz_one(struct span input);

#define EXPECT(condition) expect_no_fault((condition) ? NULL : #condition)

void expect_no_fault(const char *fault);

/* The input as a variable would hold it; valid until fuzz_one() returns. */
const char *as_setting(struct span input);

/* The sample machine, with a NIC of each awkward kind. */
void add_awkward_machine(void);

/* Plans, and applies the plan to a list of the machine's NICs. */
int plan_and_apply(const char *policy, const char *target);

#endif
