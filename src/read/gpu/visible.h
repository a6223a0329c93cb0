/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a GPU runtime counts as a device (a GPU, a tile or a partition), and
 * how its visibility variables choose among them.  Pure functions.
 */
#ifndef NICAFF_READ_GPU_VISIBLE_H
#define NICAFF_READ_GPU_VISIBLE_H

#include "model/machine.h"
#include "model/process.h"

struct visible_gpu {
	pci_addr_t addr;
	char uuid[GPU_UUID_SIZE]; /* empty if unknown */
	unsigned int id;	  /* what a number in a list refers to */
};

struct visible {
	struct visible_gpu *gpus;
	size_t count;
	enum numbering numbering;
};

enum repeat_rule {
	REPEAT_ENDS_LIST,
	REPEAT_IS_SKIPPED,
};

/* Appends a GPU whose id is its position; NULL when out of memory. */
struct visible_gpu *visible_add(struct visible *list, pci_addr_t addr);

/* Makes each id the GPU's position again, for a second variable. */
void visible_renumber(struct visible *list);

/*
 * Applies a list like CUDA_VISIBLE_DEVICES: ids and UUIDs in their new order,
 * up to the first bad one.  NULL keeps all.  Returns that entry if it looks
 * like a mistake, and otherwise an empty span.
 */
struct span visible_select(struct visible *list, const char *value,
			   enum repeat_rule rule);

/*
 * Applies ZE_AFFINITY_MASK, which filters but never reorders.  "ID.TILE"
 * counts as ID if dots are allowed.  NULL or empty keeps all.  Returns the mask
 * if it hides every GPU, and otherwise an empty span.
 */
struct span visible_mask(struct visible *list, const char *value,
			 bool allow_dots);

#endif
