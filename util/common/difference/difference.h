/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How a node differs from the usual one, for compare and check --expect.  What
 * either side does not know is no difference.
 */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H

#include "common/difference/match.h"
#include "config/overrides.h"

struct difference_kind {
	const char *id;
	const char *effect; /* on a GPU or the node; NULL for a link's share */
	const char *remedy;
};

/* NULL for an unknown id. */
const struct difference_kind *difference_kind(const char *id);

/* The usual part, which may be the whole node, tells who bears the cost. */
void difference_add(struct match *match, const char *id,
		    const struct profile_part *usual, struct sentence problem);

/* Adds all but those of the rails. */
void differences_find(struct match *match);

/* The node's subnet in the place of a usual NIC that is a rail, or NULL. */
const char *rail_at(const struct match *match, size_t place,
		    enum rail_sign sign);

/* How much another node's subnets say of what this one's should be. */
enum rails_trust {
	TRUST_PLACES,  /* a subnet that it has belongs on that rail */
	TRUST_IF_NEAR, /* all of them, if the two share at least half */
	TRUST_ALL,
};

/* Both are matches with one usual node. */
void differences_add_rails(struct match *match, const struct match *peer,
			   enum rail_sign sign, enum rails_trust trust);

/* Of the good nodes of the node's kind, the one most like it; else count. */
size_t profile_find_nearest(const struct profile *const *good, size_t count,
			    const struct profile *node);

/*
 * Those from the nearest capture in a file or a folder; none without NICs.
 * Exits with EXIT_USAGE if the capture of the node's kind may be unreadable.
 */
json_t *differences_from_expected(const char *path,
				  const struct machine *machine,
				  const struct overrides *overrides);

#endif
