/* SPDX-License-Identifier: BSD-2-Clause */
/* Telling the user, each thing once. */
#ifndef NICAFF_SAY_H
#define NICAFF_SAY_H

#include "policy/plan.h"

/* Holds the hash of the summary that fi_affinity has printed for this rank. */
#define SUMMARY_VARIABLE "NICAFF_SUMMARY"

struct voice {
	void (*say)(void *arg, const struct report *report); /* or NULL */
	void *arg;
	const char *provider; /* whose variables to name */
	uint32_t said[128];
	size_t said_count;
};

/* Whether the line is new to the voice, which then remembers it. */
bool voice_finds_new(struct voice *voice, const char *line);

void say_report(struct voice *voice, const struct report *report);
void say_reports(struct voice *voice, const struct reports *reports);

/* The plan's own, and those of its target's order. */
void say_plan_reports(struct voice *voice, const struct plan *plan);

/* Takes a negative errno. */
void say_shortage(struct voice *voice, int err, const char *consequence);

/* Prints "nicaff: HOST: line" on standard error. */
void say_line_on_stderr(const char *line);

/* The same for a report; local rank 0 alone says what all ranks would. */
void say_on_stderr(void *arg, const struct report *report);

struct summary_mark {
	char text[9];
};

struct summary_mark summary_mark(const char *summary);

#endif
