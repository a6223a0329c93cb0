/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A list as runfabtests.sh carries it from one run to the next: "COUNT:a,b",
 * the number of core verbs entries and their NICs.
 */
#ifndef NICAFF_FABTESTS_SUMMARY_H
#define NICAFF_FABTESTS_SUMMARY_H

#include "listing.h"

/* The caller frees it.  NULL if out of memory. */
char *summary_of(const struct listing *listing);

bool summary_is_valid(const char *summary);

/* Whether two valid ones differ in nothing but the order of their NICs. */
bool summary_is_reordering(const char *a, const char *b);

#endif
