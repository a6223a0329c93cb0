/* SPDX-License-Identifier: BSD-2-Clause */
/* Which of a plan's NICs a process, and its whole node, are to use. */
#ifndef NICAFF_UTIL_COMMON_PINS_SELECTION_H
#define NICAFF_UTIL_COMMON_PINS_SELECTION_H

#include "common/invocation.h"

struct nic_list {
	const struct nic **nics;
	size_t count;
};

struct selection {
	const struct plan *plan;
	struct nic_list task; /* for the process and its children */
	struct nic_list node; /* the same for every rank */
	const struct nic
		*first;	  /* the task's; NULL if its GPUs differ in that */
	bool for_workers; /* it stands for all the GPUs that it has */
	bool may_start_workers;
};

/* False if the task has no NIC.  The caller frees it either way. */
bool selection_make(struct selection *selection, const struct plan *plan,
		    struct invocation *invocation);
void selection_free(struct selection *selection);

/* The first depth own NICs of each GPU.  The caller frees the array. */
struct nic_list nics_of_node(const struct plan *plan, size_t depth);

#endif
