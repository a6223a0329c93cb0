/* SPDX-License-Identifier: BSD-2-Clause */
/* The policies: pure functions from a node and a target to a ranking. */
#ifndef NICAFF_POLICY_POLICY_H
#define NICAFF_POLICY_POLICY_H

#include "policy/map.h"
#include "policy/ranking.h"

#define POLICY_NAMES "none, manual, auto or off"

struct policy {
	const char *name;
	unsigned int needs; /* parts of the node */
	bool needs_map;

	/*
	 * Fills in and sorts a ranking of at least one usable NIC.  Returns 0,
	 * -FI_ENOMEM, or -FI_ENODATA after a report of why it has no answer.
	 * NULL for a policy that leaves the order alone.
	 */
	int (*rank)(struct ranking *ranking, const struct map *map,
		    struct report *report);
};

/* An empty or NULL name means none.  Returns NULL for an unknown one. */
const struct policy *policy_find(const char *name);

int auto_rank(struct ranking *ranking, const struct map *map,
	      struct report *report);
int manual_rank(struct ranking *ranking, const struct map *map,
		struct report *report);

#endif
