/* SPDX-License-Identifier: BSD-2-Clause */
/* Telling the user, each thing once. */
#ifndef NICAFF_CORE_LOG_H
#define NICAFF_CORE_LOG_H

#include "policy/plan.h"

/* Holds the hash of the summary that fi_affinity has printed for this rank. */
#define SUMMARY_VARIABLE "NICAFF_SUMMARY"

struct logger {
	void (*write)(void *arg, const struct report *report); /* or NULL */
	void *arg;

	uint32_t logged[128];
	size_t logged_count;
};

/* Whether the line is new to the logger, which then remembers it. */
bool log_is_new(struct logger *logger, const char *line);

void log_reports(struct logger *logger, const struct reports *reports);

/* The plan's own, and those of its target's order. */
void log_plan_reports(struct logger *logger, const struct plan *plan);

/* Takes a negative errno. */
void log_resource_error(struct logger *logger, int err,
			const char *consequence);

/* Prints "nicaff: HOST: line" on standard error. */
void log_line_to_stderr(const char *line);

/* The same for a report; local rank 0 alone says what all ranks would. */
void log_to_stderr(void *arg, const struct report *report);

struct summary_digest {
	char text[9];
};

struct summary_digest summary_digest(const char *summary);

#endif
