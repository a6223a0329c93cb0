/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/report.h"

void report_add(struct reports *reports, enum report_id id, const char *remedy,
		const char *fmt, ...)
{
	struct report report = {.id = id}, *added;
	va_list args;

	if (!reports)
		return;
	va_start(args, fmt);
	vsnprintf(report.cause, sizeof(report.cause), fmt, args);
	va_end(args);
	text_mask_controls(report.cause);
	snprintf(report.remedy, sizeof(report.remedy), "%s", remedy);
	text_mask_controls(report.remedy);

	for (size_t i = 0; i < reports->count; i++)
		if (!strcmp(reports->items[i].cause, report.cause))
			return;
	added = ARRAY_PUSH(reports->items, reports->count);
	if (added)
		*added = report;
	else
		reports->incomplete = true;
}

void reports_free(struct reports *reports)
{
	free(reports->items);
	*reports = (struct reports){0};
}

bool report_is_node_wide(const struct report *report)
{
	return report->id >= REPORT_NO_RDMA_DEVICE;
}

struct report_line report_line(const struct report *report)
{
	struct report_line line;

	snprintf(line.text, sizeof(line.text), "%s; %s", report->cause,
		 report->remedy);
	return line;
}
