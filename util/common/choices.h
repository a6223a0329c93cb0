/* SPDX-License-Identifier: BSD-2-Clause */
/* The plan as rows: one for each GPU or, without GPUs, each NUMA node. */
#ifndef NICAFF_UTIL_COMMON_CHOICES_H
#define NICAFF_UTIL_COMMON_CHOICES_H

#include "common/invocation.h"

struct choice {
	const struct gpu *gpu; /* NULL for a NUMA node */
	int number; /* the N of gpu:N; UNKNOWN if this process cannot see it */
	int numa;
	const struct nic_ranking *ranking;
	size_t assigned_count; /* how many of its first NICs are the row's; may
				  be 0 */

	/* The order of libfabric's lists, or NULL if it is the same. */
	const struct nic_ranking *for_libfabric;

	/* For each of the machine's NICs. */
	const struct nic_candidate **candidates;
};

/* A NUMA node's row has one of its own, as for a process bound there. */
struct choices_plan {
	struct process process;
	struct plan whole, for_libfabric;
};

struct choices {
	const struct machine *machine;
	enum policy policy;
	bool policy_works; /* else the rows are auto's, and own no NIC */
	struct choice *rows;
	size_t count;
	const struct nic **nics; /* in the order that people count them */
	struct choices_plan *plans;
	size_t plan_count;
};

/* Says what is wrong with the plan, and with each row. */
void choices_make(struct choices *choices, struct invocation *invocation);
void choices_free(struct choices *choices);

/* NULL if the row has no NIC of its own. */
const struct nic *choice_first(const struct choice *row);

const struct nic_candidate *choice_candidate(const struct choices *choices,
					     const struct choice *row,
					     const struct nic *nic);

bool choice_has(const struct choices *choices, const struct choice *row,
		const struct nic *nic);

/*
 * Whether the plan gives the NIC to some GPU or, on a node without GPUs, might
 * give it to some rank.
 */
bool choices_use(const struct choices *choices, const struct nic *nic);

#endif
