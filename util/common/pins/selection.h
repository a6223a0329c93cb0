/* SPDX-License-Identifier: BSD-2-Clause */
/* Which of a plan's NICs a process, and its whole node, are to use. */
#ifndef NICAFF_UTIL_COMMON_PINS_SELECTION_H
#define NICAFF_UTIL_COMMON_PINS_SELECTION_H

#include "common/invocation.h"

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

#endif
