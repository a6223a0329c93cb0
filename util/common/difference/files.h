/* SPDX-License-Identifier: BSD-2-Clause */
/* The captures in some files and folders. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_FILES_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_FILES_H

#include "common/difference/profile.h"
#include "common/json.h"
#include "config/overrides.h"

struct node_file {
	char *path;
	char *name; /* the node's */
	bool in_folder;
	struct profile profile;
};

struct node_files {
	struct node_file *items; /* those that were read, by name */
	size_t count;

	/* The other files, as arrays of {node, file, problem}. */
	json_t *unreadable, *skipped;
	json_t *hosts; /* how many files there are of each name */
};

/* The paths end with NULL.  The overrides apply to every machine. */
struct node_files node_files_read(char *const *paths,
				  const struct overrides *overrides);
void node_files_free(struct node_files *files);

/* Says on standard error why each unreadable file is so. */
void node_files_complain(const struct node_files *files);

#endif
