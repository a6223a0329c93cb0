/* SPDX-License-Identifier: BSD-2-Clause */
/* The captures that compare is given, in files and folders. */
#ifndef NICAFF_UTIL_COMPARE_FILES_H
#define NICAFF_UTIL_COMPARE_FILES_H

#include "common/difference/profile.h"
#include "config/overrides.h"

enum file_state {
	FILE_READ,
	FILE_UNREADABLE,
	FILE_SKIPPED, /* in a folder, and not meant as a capture */
};

struct node_file {
	char *path;
	char *name; /* the node's */
	bool in_folder;
	enum file_state state;
	char *problem;		/* unless it was read */
	struct profile profile; /* if it was */
};

struct node_files {
	struct node_file *items; /* in the order of their names */
	size_t count;
};

/* The paths end with NULL.  The overrides apply to every machine. */
void node_files_read(struct node_files *files, char *const *paths,
		     const struct overrides *overrides);
void node_files_free(struct node_files *files);
size_t node_files_count(const struct node_files *files, enum file_state state);

#endif
