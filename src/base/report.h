/* SPDX-License-Identifier: BSD-2-Clause */
/* What went wrong, as data.  The product that asked decides where it goes. */
#ifndef NICAFF_BASE_REPORT_H
#define NICAFF_BASE_REPORT_H

#include <stdbool.h>

#include "base/text.h"

enum report_id {
	REPORT_BAD_SETTING,
	REPORT_RESOURCE_ERROR,
	REPORT_NO_USABLE_NIC,
	REPORT_NOT_ATTACHED,

	/* These are the machine's, so every rank on it would say the same. */
	REPORT_NO_RDMA_DEVICE,
	REPORT_UNKNOWN_LAYOUT,
	REPORT_NO_ADDRESS,
	REPORT_BAD_SITE_SETTING,
	REPORT_NETWORK_DOWN,
	REPORT_RAILS_APART,
	REPORT_ID_COUNT,
};

struct report {
	enum report_id id;
	char cause[768];
	char remedy[256];
};

struct reports {
	struct report *items;
	size_t count;
	bool incomplete; /* memory ran out */
};

/* Appends a report, unless it is there already or reports is NULL. */
void report_add(struct reports *reports, enum report_id id, const char *remedy,
		const char *fmt, ...) PRINTF_LIKE(4, 5);
void reports_free(struct reports *reports);

bool report_is_node_wide(const struct report *report);

struct report_line {
	char text[1032];
};

/* "cause; remedy" */
struct report_line report_line(const struct report *report);

#endif
