/* SPDX-License-Identifier: BSD-2-Clause */
/* What a map's lines mean on this machine, and to this process. */
#ifndef NICAFF_POLICY_MAP_LINES_H
#define NICAFF_POLICY_MAP_LINES_H

#include "policy/plan.h"

struct map_lines {
	struct map_line *items; /* resolved, by device; the caller frees them */
	size_t count;
};

/* Reports the lines that are skipped.  Returns 0 or -FI_ENOMEM. */
int map_lines_resolve(struct map_lines *lines, const struct plan_input *input,
		      struct reports *reports);

/* The line that stands for a device, or NULL. */
const struct map_line *map_lines_find(const struct map_lines *lines,
				      pci_addr_t addr);

/* Whether the machine has all the line's NICs; reports the first it lacks. */
bool map_line_check_nics(const struct map *map, const struct map_line *line,
			 const struct machine *machine,
			 struct reports *reports);

#endif
