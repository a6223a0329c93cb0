/* SPDX-License-Identifier: BSD-2-Clause */
/* What env and exec share: their options, and the pins that these lead to. */
#ifndef NICAFF_UTIL_COMMON_PINS_PINS_H
#define NICAFF_UTIL_COMMON_PINS_PINS_H

#include <envz.h>

#include "common/commands.h"

struct pins {
	char *envz; /* NAME=value sets a variable, and NAME alone unsets it */
	size_t len;
	bool force; /* the user's values are replaced too */
};

/* Sets or, with NULL, unsets it.  An inner run takes it for the user's own. */
void pins_impose(struct pins *pins, const char *variable, const char *value);

/* Sets it for this run alone, unless the user has set it. */
void pins_set(struct pins *pins, const char *variable, const char *value);

/* Leaves a word for an inner run, which pins_outer_run_has() then finds. */
void pins_record(struct pins *pins, const char *word);
bool pins_outer_run_has(const char *word);

/* Unsets an outer run's variables, in this process too. */
void pins_withdraw_outer_run(struct pins *pins);

/* Tells the user that a value of theirs stays.  The file may be empty. */
void note_that_it_stays(const char *variable, const char *file);

/* clang-format off */
#define PIN_OPTIONS \
	{"force", NULL, "replace variables that are set"}, \
	{"per-node", NULL, "give every stack the NICs of all GPUs"}, \
	{"nccl-per-rank", NULL, "give NCCL this rank's NICs alone"}, \
	{"nccl-per-node", NULL, "give NCCL those of all GPUs (the default)"}
/* clang-format on */

enum pin_user {
	PINS_FOR_EXEC,
	PINS_FOR_ENV,
	PINS_FOR_TASK_PROLOG, /* which runs before the job picks its GPU */
};

/*
 * Starts the invocation and finds the pins in a child process, so that no error
 * or crash there can stop the job.  Returns false, after a message, if no NIC
 * was chosen; any pins apply even so.  They last as long as the process.
 */
bool pins_find(struct pins *pins, struct invocation *invocation,
	       enum pin_user user);

#endif
