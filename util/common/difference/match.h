/* SPDX-License-Identifier: BSD-2-Clause */
/* Which card of one machine is which of another. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_MATCH_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_MATCH_H

#include "common/difference/profile.h"

/* Indexes into the other profile's parts, or NO_PART. */
struct match {
	size_t *in_node;  /* for each of the usual parts */
	size_t *in_usual; /* for each of the node's */
	size_t in_place;  /* how many pairs are in like slots, and in order */
};

void match_make(struct match *match, const struct profile *usual,
		const struct profile *node);
void match_free(struct match *match);

/* Whether they are builds of one design, whatever has failed in either. */
bool profiles_are_of_a_kind(const struct profile *a, const struct profile *b);

#endif
