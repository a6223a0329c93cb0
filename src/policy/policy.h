/* SPDX-License-Identifier: BSD-2-Clause */
/* The policies: pure functions from a machine, a process and a config. */
#ifndef NICAFF_POLICY_POLICY_H
#define NICAFF_POLICY_POLICY_H

#include "policy/plan.h"

struct policy {
	const char *name;
	unsigned int needs; /* parts of the machine */
	bool needs_map;

	/*
	 * Sorts each order, and marks its own NICs.  The ranks come in the
	 * machine's order, with their distances, and at least one is a
	 * candidate.  Returns 0 or -FI_ENOMEM.  NULL for a policy that leaves
	 * libfabric's order alone.
	 */
	int (*plan)(struct plan *plan);
};

/* An empty or NULL name means none.  Returns NULL for an unknown one. */
const struct policy *policy_find(const char *name);

struct policy_names {
	char text[64];
};

/* As in "none, manual or auto". */
struct policy_names policy_names(void);

int auto_plan(struct plan *plan);
int manual_plan(struct plan *plan);

#endif
