/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy's map: a device and its NICs on each line. */
#ifndef NICAFF_POLICY_MAP_H
#define NICAFF_POLICY_MAP_H

#include "base/file.h"
#include "policy/target.h"

#define MAP_MAX_MIB 1

struct map_line {
	unsigned int number;
	struct target device;
	struct span nics; /* empty on a line that names none */
};

struct map {
	const char *path; /* borrowed, for messages */
	struct file_text text;
	struct map_line *lines;
	size_t count;
	unsigned int needs; /* the parts that map_resolve() reads */
	size_t complaints;
};

/*
 * Parses map->text, changing it.  Bad lines are reported and skipped.  Returns
 * 0, -FI_ENOMEM, or -FI_EINVAL after a report that the file is not text.
 */
int map_parse(struct map *map, const struct node *node, struct report *report);

/* Finds each line's device on the node, and reports those named twice. */
void map_resolve(struct map *map, const struct node *node,
		 struct report *report);
void map_free(struct map *map);

/* The line that stands for a device of a resolved map, or NULL. */
const struct map_line *map_find(const struct map *map, pci_addr_t addr);
bool map_next_field(struct span *rest, struct span *field);

/* Whether the node has all of the line's NICs; reports the first it lacks. */
bool map_check_nics(const struct map *map, const struct map_line *line,
		    const struct node *node, struct report *report);

#endif
