/* SPDX-License-Identifier: BSD-2-Clause */
/* How a node differs from the usual one, for compare and check --expect. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H

#include "base/text.h"
#include "common/difference/match.h"

enum difference_id {
	DIFFERENCE_MISSING_GPU,
	DIFFERENCE_MISSING_NIC,
	DIFFERENCE_EXTRA_GPU,
	DIFFERENCE_EXTRA_NIC,
	DIFFERENCE_SLOT,
	DIFFERENCE_MODEL,
	DIFFERENCE_STATE,
	DIFFERENCE_LINK_LAYER,
	DIFFERENCE_SPEED,
	DIFFERENCE_ADDRESS,
	DIFFERENCE_PCIE,
	DIFFERENCE_SWAPPED_NAMES,
	DIFFERENCE_NAMES,
	DIFFERENCE_NIC,
	DIFFERENCE_RAIL,
	DIFFERENCE_NUMA,
	DIFFERENCE_OTHER_KIND,
	DIFFERENCE_ID_COUNT,
};

struct difference_kind {
	const char *id, *remedy;
};

extern const struct difference_kind difference_kinds[DIFFERENCE_ID_COUNT];

struct difference {
	enum difference_id id;
	bool is_loss; /* else the node is no worse for it */
	char *problem;
	char *cost; /* may be empty */
};

struct differences {
	struct difference *items;
	size_t count;
};

/* Appends them.  What either profile does not know is no difference. */
void differences_find(struct differences *differences,
		      const struct profile *usual, const struct profile *node);

void difference_add(struct differences *differences, enum difference_id id,
		    bool is_loss, const char *cost, const char *fmt, ...)
	PRINTF_LIKE(5, 6);
void differences_free(struct differences *differences);

struct difference_text {
	char text[512];
};

/* "problem; cost" */
struct difference_text difference_text(const struct difference *difference);

#endif
