/* SPDX-License-Identifier: BSD-2-Clause */
/* Applying a node's facts and a ranking to an fi_info list. */
#ifndef NICAFF_INFO_INFO_H
#define NICAFF_INFO_INFO_H

#include <rdma/fabric.h>

#include "policy/ranking.h"

void info_correct_speeds(struct fi_info *list, const struct node *node);

/* A stable sort. */
void info_reorder(struct fi_info **list, const struct ranking *ranking);

/*
 * Frees the entries of all but the first limit NICs, or none for 0.  A NIC that
 * the core is yet to filter out by the hints does not count.
 */
void info_limit(struct fi_info **list, size_t limit,
		const struct fi_info *hints);

/* Points rails at up to max entries of the list, and returns how many. */
size_t info_pick_rails(struct fi_info *list, const struct ranking *ranking,
		       struct fi_info **rails, size_t max);

/*
 * For a list with PCI NICs that are no RDMA devices, makes view a copy of the
 * node that has the list's NICs for its own.  The caller frees view->nics,
 * which is NULL for any other list.  Returns 0 or -FI_ENOMEM.
 */
int info_view_of_node(const struct fi_info *list, const struct node *node,
		      struct node *view);

#endif
