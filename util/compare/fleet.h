/* SPDX-License-Identifier: BSD-2-Clause */
/* compare's steps.  Its report is JSON, as docs/formats.md describes. */
#ifndef NICAFF_UTIL_COMPARE_FLEET_H
#define NICAFF_UTIL_COMPARE_FLEET_H

#include "common/difference/difference.h"

/* Nodes that are builds of one design. */
struct kind {
	struct member {
		const struct node_file *file;
		struct match match; /* with the usual node */
	} * members;		    /* in the order of their names */
	size_t count;
	struct profile usual;
};

/* Fills in the report's "odd" and "kinds". */
void fleet_compare(json_t *report, const struct node_files *files);

/* Makes the usual node and the matches.  Only its array of parts is its own. */
void kind_find_usual(struct kind *kind);

/* Adds to the members' differences, and returns the kind's "rails". */
json_t *kind_compare_rails(const struct kind *kind);

void print_report(const json_t *report);

#endif
