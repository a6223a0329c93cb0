/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a GPU runtime counts as a device (a GPU, a tile or a partition), and
 * how its visibility variables choose among them.  Pure functions.
 */
#ifndef NICAFF_NODE_UNITS_H
#define NICAFF_NODE_UNITS_H

#include "node/node.h"

struct unit {
	pci_addr_t addr;
	char uuid[GPU_UUID_SIZE]; /* empty if unknown */
	unsigned int id;	  /* what a number in a list refers to */
};

struct unit_list {
	struct unit *units;
	size_t count;
	enum numbering_doubt doubt;
};

enum repeat_rule {
	REPEAT_ENDS_LIST,
	REPEAT_IS_SKIPPED,
};

/* Appends a unit whose id is its position; NULL when out of memory. */
struct unit *units_add(struct unit_list *list, pci_addr_t addr);

/* Makes each id the unit's position again, for a second variable. */
void units_renumber(struct unit_list *list);

/*
 * Applies a list like CUDA_VISIBLE_DEVICES: ids and UUIDs in their new order,
 * up to the first bad one.  NULL keeps all.
 */
void units_select(struct unit_list *list, const char *value,
		  enum repeat_rule rule);

/*
 * Applies ZE_AFFINITY_MASK, which filters but never reorders.  "ID.TILE"
 * counts as ID if dots are allowed.  NULL or empty keeps all.
 */
void units_mask(struct unit_list *list, const char *value, bool allow_dots);

#endif
