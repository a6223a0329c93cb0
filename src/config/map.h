/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy's map: a device and its NICs on each line. */
#ifndef NICAFF_CONFIG_MAP_H
#define NICAFF_CONFIG_MAP_H

#include "base/file.h"
#include "config/target.h"

struct map_line {
	unsigned int number;
	struct target device;
	struct span nics; /* empty on a line that names none */
};

/* A line that begins with no device: a title, or a mistake. */
struct map_stray {
	unsigned int number;
	struct span first, text;
};

/* It borrows its path and its text. */
struct map {
	const char *path; /* NULL if there is no map */
	struct map_line *lines;
	size_t count;
	struct map_stray *strays;
	size_t stray_count;
	unsigned int needs; /* the parts that it takes to find the devices */
};

/*
 * It changes the text.  Returns 0, -FI_ENOMEM, or -FI_EINVAL if that is not
 * text.  The caller frees the map even on failure.
 */
int map_parse(struct map *map, struct file_text *text);
void map_free(struct map *map);

bool map_next_field(struct span *rest, struct span *field);

#endif
