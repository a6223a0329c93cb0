/* SPDX-License-Identifier: BSD-2-Clause */
/* The options that env and exec share. */
#ifndef NICAFF_UTIL_COMMON_PINS_REQUEST_H
#define NICAFF_UTIL_COMMON_PINS_REQUEST_H

#include "common/commands.h"
#include "common/pins/stacks.h"

/* clang-format off */
#define PIN_OPTIONS \
	{"force", NULL, "replace variables that are set"}, \
	{"per-node", NULL, "give every stack the NICs of all GPUs"}, \
	{"nccl-per-rank", NULL, "give NCCL this rank's NICs alone"}, \
	{"nccl-per-node", NULL, "give NCCL those of all GPUs (the default)"}
/* clang-format on */

const char *pins_default_provider(void);
struct pinning start_pinning(struct invocation *invocation);

#endif
