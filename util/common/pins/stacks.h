/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs that a process is to use, as the variables that each stack reads. */
#ifndef NICAFF_UTIL_COMMON_PINS_STACKS_H
#define NICAFF_UTIL_COMMON_PINS_STACKS_H

#include "common/pins/pins.h"
#include "read/job/stack_setting.h"

/* More than any stack reads, so no list that was cut short is ever pinned. */
#define NIC_LIST_MAX 128

struct nic_list {
	const struct nic *nics[NIC_LIST_MAX];
	size_t count;
};

struct pin_request {
	bool force, per_node, nccl_per_rank;
	const char *provider; /* or NULL */
	bool gpu_is_unknown;
};

struct selection {
	const struct plan *plan;
	struct pin_request request;
	struct nic_list node;	/* the same for every rank */
	struct nic_list task;	/* for the process and its children */
	struct nic_list firsts; /* of those, each GPU's first */
	bool is_for_one_rank;	/* and not for several GPUs' workers */
};

/* False if the task has no NIC. */
bool selection_make(struct selection *selection, const struct plan *plan,
		    struct invocation *invocation, struct pin_request request);

/* The first depth NICs that each GPU is assigned. */
struct nic_list nics_of_node(const struct plan *plan, size_t depth);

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

/* stack_settings.c: what NCCL and UCX make of their settings. */

/* From the environment, or else from NCCL's files or RCCL's. */
struct stack_setting nccl_setting(const char *variable);

/* Likewise from the ucx.conf files.  The variable may be a shell pattern. */
struct stack_setting ucx_setting(const char *variable);

/*
 * Whether a value of NCCL_IB_HCA or of UCX_NET_DEVICES selects the port.  To
 * NCCL, -1 is any port.
 */
bool nccl_selects(const char *list, const struct nic *nic, int port);
bool ucx_selects(const char *list, const struct nic *nic, int port);

/* NCCL ignores the rest of a list. */
#define NCCL_MAX_ENTRIES 32

#endif
