/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How a node differs from the usual one, for compare and check --expect.  The
 * differences are a JSON array of {id, problem, cost, loss}, as compare prints
 * them.  What either side does not know is no difference.
 */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H

#include "common/difference/match.h"
#include "common/json.h"
#include "config/overrides.h"

struct difference_kind {
	const char *id;
	const char
		*effect; /* on a GPU or the node; NULL for a share of a link */
	const char *remedy;
};

/* NULL for an unknown id. */
const struct difference_kind *difference_kind(const char *id);

void difference_add(json_t *differences, const char *id, bool is_loss,
		    const char *cost, struct sentence problem);

/* All but those of the rails. */
json_t *differences_find(const struct match *match);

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
void differences_add_rails(json_t *differences, const struct match *match,
			   const struct match *peer, enum rail_sign sign,
			   enum rails_trust trust);

/*
 * From the nearest of the good nodes that are of the node's kind, whose index
 * goes to *nearest.  NULL if none is.
 */
json_t *differences_from_nearest(const struct profile *const *good,
				 size_t count, const struct profile *node,
				 size_t *nearest);

/*
 * The same for the capture or the folder at path; none for a machine without
 * NICs.  Exits with EXIT_USAGE if the capture of its kind may be unreadable.
 */
json_t *differences_from_expected(const char *path,
				  const struct machine *machine,
				  const struct overrides *overrides);

#endif
