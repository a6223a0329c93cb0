/* SPDX-License-Identifier: BSD-2-Clause */
/* What compare prints. */
#ifndef NICAFF_UTIL_COMPARE_REPORT_H
#define NICAFF_UTIL_COMPARE_REPORT_H

#include "compare/fleet.h"

void report_fleet(const struct fleet *fleet, const struct node_files *files);
void report_fleet_json(const struct fleet *fleet,
		       const struct node_files *files);

#endif
