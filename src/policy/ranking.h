/* SPDX-License-Identifier: BSD-2-Clause */
/* What a policy decides: every NIC of a node, best first. */
#ifndef NICAFF_POLICY_RANKING_H
#define NICAFF_POLICY_RANKING_H

#include "policy/distance.h"
#include "policy/target.h"

/* A better tier wins at any distance. */
enum tier {
	TIER_PREFERRED,
	TIER_OTHER_NETWORK,
	TIER_SLOW,
	TIER_UNLISTED, /* the policy says nothing about the NIC */
	TIER_UNUSABLE,
};

struct rank {
	const struct nic *nic;
	enum tier tier;
	size_t choice; /* its place on a map's line, from 1; else 0 */
	struct distance distance;
	uint64_t mbps; /* effective */

	/* What orders NICs of equal merit. */
	bool chosen;
	size_t turn; /* how many of them on the same wire come before it */
};

/* It points into its node, so it must not outlive the node's NICs. */
struct ranking {
	const struct node *node;
	struct target target;
	struct rank *ranks; /* node->nic_count of them */

	/* For the reasons. */
	const char *tie_break;
	unsigned int map_line;

	/* See ranking_slot(). */
	size_t *slots;
	size_t unplaced_slot;
};

/* Returns 0 or -FI_ENOMEM.  The ranks are yet to be filled in. */
int ranking_init(struct ranking *ranking, const struct node *node,
		 const struct target *target);
void ranking_free(struct ranking *ranking);

/* A rank that is preferred if the NIC is usable at all. */
struct rank rank_of(const struct nic *nic, struct distance distance);

/* Negative if a is better; 0 for a tie. */
int rank_compare_merit(const struct rank *a, const struct rank *b);

void ranking_sort(struct ranking *ranking);

/* How many NICs of a sorted ranking tie for first place. */
size_t ranking_tie_count(const struct ranking *ranking);

/* Moves one of those to the front. */
void ranking_choose(struct ranking *ranking, size_t index);

/*
 * Where a NIC's entries go in a list, from 0 to nic_count.  Unlisted NICs
 * share one slot with those that the node lacks (NULL), so keep their order.
 */
size_t ranking_slot(const struct ranking *ranking, const struct nic *nic);

#endif
