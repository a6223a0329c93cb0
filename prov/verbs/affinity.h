/* SPDX-License-Identifier: BSD-2-Clause */
/* What the plugin does to a list.  The caller does the locking. */
#ifndef NICAFF_PROV_VERBS_AFFINITY_H
#define NICAFF_PROV_VERBS_AFFINITY_H

#include <rdma/fabric.h>

#include "context.h"

struct affinity {
	struct context context;
	struct ranking ranking; /* of no NICs if the order is to stay */
	size_t limit;
	bool decided;
};

/*
 * Reads the settings and the machine, and ranks the NICs.  When memory runs
 * out it stays undecided, so that the next call tries again.
 */
void affinity_decide(struct affinity *affinity,
		     const char *(*lookup)(enum setting setting));

void affinity_apply(const struct affinity *affinity,
		    const struct fi_info *hints, struct fi_info **list);
void affinity_rescan(struct affinity *affinity);
void affinity_free(struct affinity *affinity);

#endif
