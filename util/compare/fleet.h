/* SPDX-License-Identifier: BSD-2-Clause */
/* Nodes sorted into kinds, and within a kind by how they differ. */
#ifndef NICAFF_UTIL_COMPARE_FLEET_H
#define NICAFF_UTIL_COMPARE_FLEET_H

#include "compare/files.h"
#include "common/difference/rails.h"

struct group {
	const char **names;
	size_t count;
	struct differences differences; /* none for the usual nodes */
};

struct kind {
	const struct node_file **files;
	size_t count;
	struct profile usual;
	struct node_rails rails;
	struct group *groups; /* the usual nodes, then the others by size */
	size_t group_count;
};

/* It points into the files. */
struct fleet {
	struct kind *kinds; /* the largest first */
	size_t kind_count;
	size_t node_count, odd_count;
};

void fleet_make(struct fleet *fleet, const struct node_files *files);
void fleet_free(struct fleet *fleet);

#endif
