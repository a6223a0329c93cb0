/* SPDX-License-Identifier: BSD-2-Clause */
/* Which card of one machine is which of another. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_MATCH_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_MATCH_H

#include "common/difference/profile.h"
#include "common/json.h"

struct match {
	const struct profile *usual, *node;

	/* Indexes into the other profile's parts, or NO_PART. */
	size_t *in_node;  /* for each of the usual parts */
	size_t *in_usual; /* for each of the node's */
	size_t in_place;  /* how many pairs are in like slots, and in order */

	json_t *differences; /* those found, as {id, problem, cost, loss} */
};

struct match match_make(const struct profile *usual,
			const struct profile *node);
void match_free(struct match *match);

/* The node's part in a usual one's place, or NULL. */
const struct profile_part *counterpart(const struct match *match, size_t usual);

/* Whether they are builds of one design, whatever has failed in either. */
bool match_is_of_a_kind(const struct match *match);

#endif
