/* SPDX-License-Identifier: BSD-2-Clause */
/* What the nodes of one kind are held against. */
#ifndef NICAFF_UTIL_COMPARE_USUAL_H
#define NICAFF_UTIL_COMPARE_USUAL_H

#include "common/difference/profile.h"

/*
 * Makes the profile of the largest group of like nodes, or of the soundest of
 * several.  There must be a node.  The caller frees it.
 */
void usual_find(struct profile *usual, const struct profile *const *nodes,
		size_t count);

#endif
