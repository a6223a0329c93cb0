/* SPDX-License-Identifier: BSD-2-Clause */
/* Messages for the user.  The owner of a report decides where they go. */
#ifndef NICAFF_BASE_REPORT_H
#define NICAFF_BASE_REPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(fmt, args) __attribute__((format(printf, fmt, args)))

enum report_level {
	REPORT_INFO,
	REPORT_WARN,	 /* may concern this process alone */
	REPORT_WARN_JOB, /* every rank on the node would say the same */
};

struct report {
	void (*emit)(void *arg, enum report_level level, const char *line);
	void *arg;
	bool verbose; /* whether REPORT_INFO is wanted */
	uint32_t warned[128];
	size_t warned_count;
};

/* Emits one line, and a warning only once.  The report may be NULL. */
void report_line(struct report *report, enum report_level level,
		 const char *fmt, ...) PRINTF_LIKE(3, 4);

uint32_t text_hash(const char *text);

/* Thousandths as a short decimal: Mb/s as Gb/s, MT/s as GT/s. */
struct decimal_text {
	char text[28];
};

struct decimal_text decimal_text(uint64_t thousandths);

#endif
