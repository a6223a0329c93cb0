/* SPDX-License-Identifier: BSD-2-Clause */
/* What env and exec share: their options, and the pins that these lead to. */
#ifndef NICAFF_UTIL_COMMON_PINS_PINS_H
#define NICAFF_UTIL_COMMON_PINS_PINS_H

#include "common/commands.h"
#include "common/pins/environment.h"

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
