/* SPDX-License-Identifier: BSD-2-Clause */
/* Which subnet each GPU's NICs are on, across the nodes of one kind. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_RAILS_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_RAILS_H

#include "common/capture/subnets.h"
#include "common/difference/difference.h"

/* How one NIC's place looks across the nodes, by one sign. */
struct rail {
	const struct subnet *commonest; /* NULL if no node tells */
	size_t on_commonest, known, subnet_count;
};

struct rail_cell {
	const struct subnet *subnet; /* NULL if unknown */
	size_t home; /* the place that others have it for, or NO_PART */
};

struct rail_view {
	struct rail *rails;	 /* for each place */
	struct rail_cell *cells; /* for each node, and within it each place */
};

/* It points into the profiles. */
struct node_rails {
	const struct profile *usual;
	size_t *places; /* the usual NICs that are some GPU's, GPU by GPU */
	size_t place_count, node_count;
	struct rail_view views[RAIL_SIGN_COUNT];
};

void rails_survey(struct node_rails *rails, const struct profile *usual,
		  const struct profile *const *nodes, size_t count);
void rails_free(struct node_rails *rails);

void rails_find_differences(const struct node_rails *rails, size_t node,
			    struct differences *differences);

struct subnet_text rail_text(const struct subnet *subnet, enum rail_sign sign);

#endif
