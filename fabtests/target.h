/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding a target for which auto has to change the stock order. */
#ifndef NICAFF_FABTESTS_TARGET_H
#define NICAFF_FABTESTS_TARGET_H

#include "listing.h"

struct target {
	char device[NAME_SIZE];
	int local_rank;
	char nic[NAME_SIZE]; /* libnicaff's first; empty if it is stock's too */
	bool exact;	     /* the plugin chooses among the same NICs */
};

/*
 * Asks libnicaff about each PCI device or, if the variables' device is "cpu",
 * about the first few local ranks.  Where stock's first NIC is right for all of
 * them, the target is that of the variables.
 */
void target_find(const struct variables *variables, const struct listing *stock,
		 struct target *target);

#endif
