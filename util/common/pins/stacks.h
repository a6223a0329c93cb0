/* SPDX-License-Identifier: BSD-2-Clause */
/* A selection as the variables that each stack reads. */
#ifndef NICAFF_UTIL_COMMON_PINS_STACKS_H
#define NICAFF_UTIL_COMMON_PINS_STACKS_H

#include "common/pins/environment.h"
#include "common/pins/selection.h"
#include "common/pins/stack_settings.h"

/* A library that reads a comma list of verbs' NAME:PORT from a variable. */
struct stack {
	const char *variable;
	const char *prefix;   /* of the list */
	const char *reserved; /* characters that cannot be in a name */
	size_t max_name, max_entries;

	/* NULL if it has no configuration files. */
	struct stack_setting (*setting)(const char *variable);

	/* Calls pin_list(), unless that could do harm. */
	void (*pin)(struct pins *pins, const struct stack *stack,
		    const struct selection *selection);
};

/* Every stack's variables, and the plugin's. */
void pin_stacks(struct pins *pins, const struct selection *selection);
void pin_plugin(struct pins *pins, const struct selection *selection);

/* If the setting was given as an option, tells the job's plugin of it. */
void pin_option(struct pins *pins, const struct invocation *invocation,
		enum setting setting);

/*
 * Sets the list to the NICs' ports and then the suffix.  It stays, with a note,
 * if the user or the site has set it, or if the stack would misread ours.
 */
void pin_list(struct pins *pins, const struct stack *stack,
	      const struct nic_list *list, const char *suffix);
size_t count_ports(const struct nic_list *list);

/* Whether UCX on any one of the plan's NICs can reach all the others. */
bool ucx_reaches_all_rails(const struct plan *plan);

/* Says, from local rank 0 alone, what every rank would. */
void note_for_node(const char *fmt, ...) PRINTF_LIKE(1, 2);

#endif
