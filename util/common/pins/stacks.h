/* SPDX-License-Identifier: BSD-2-Clause */
/* A selection as the variables that each stack reads.  A file for each. */
#ifndef NICAFF_UTIL_COMMON_PINS_STACKS_H
#define NICAFF_UTIL_COMMON_PINS_STACKS_H

#include "common/pins/environment.h"
#include "common/pins/selection.h"

struct pinning {
	struct invocation *invocation;
	struct pin_request request;
	struct selection selection;
	struct pins pins;
};

/* Without a choice it says why, adds the options' pins alone, and fails. */
bool pin_all_stacks(struct pinning *pinning);

/* A stack that a pin could harm gets none. */
void pin_nccl(struct pinning *pinning);
void pin_ucx(struct pinning *pinning);
void pin_nvshmem(struct pinning *pinning);
void pin_plugin(struct pinning *pinning);

/* What an option asked for, the plugin must be told too. */
void pin_options(struct pinning *pinning);

/* How a stack reads a list of NAME:PORT. */
struct list_syntax {
	const char *variable;
	const char *prefix;
	const char *reserved; /* characters that cannot be in a name */
	size_t max_name;
};

/* NULL, with a note, if it cannot name every NIC.  The caller frees it. */
char *list_text(const struct list_syntax *syntax, struct nic_list list);

/* Says, from local rank 0 alone, what every rank would. */
void note_for_node(const char *fmt, ...) PRINTF_LIKE(1, 2);

#endif
