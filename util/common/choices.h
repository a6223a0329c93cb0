/* SPDX-License-Identifier: BSD-2-Clause */
/* The plan as rows: one for each GPU or, without GPUs, each NUMA node. */
#ifndef NICAFF_UTIL_COMMON_CHOICES_H
#define NICAFF_UTIL_COMMON_CHOICES_H

#include "common/commands.h"

struct choice {
	const struct machine *machine;
	const struct gpu *gpu; /* NULL for a NUMA node */
	int number; /* the N of gpu:N; UNKNOWN if this process cannot see it */
	int numa;
	const struct nic_ranking *ranking;
	size_t assigned_count; /* its own NICs come first; may be 0 */

	/* The order of libfabric's lists, or NULL if it is the same. */
	const struct nic_ranking *for_libfabric;

	/* For each of the machine's NICs. */
	const struct nic_candidate **candidates;
};

struct plans {
	struct process process; /* for a NUMA node's row, one bound there */
	struct plan whole, for_libfabric;
};

struct choices {
	const struct machine *machine;
	enum policy policy;
	bool policy_works; /* else the rows are auto's, and own no NIC */
	struct choice *rows;
	size_t count;
	const struct nic **nics; /* as people count them, and then NULL */
	struct plans *plans;
	size_t plan_count;
};

#define for_each_row(row, choices)                                             \
	for (const struct choice *(row) = (choices)->rows;                     \
	     (row) < (choices)->rows + (choices)->count; (row)++)

#define for_each_nic(each, choices)                                            \
	for (const struct nic *const *next_##each = (choices)->nics, *(each);  \
	     next_##each && ((each) = *next_##each); next_##each++)

/* Says what is wrong with the plan, and with each row. */
void choices_make(struct choices *choices, struct invocation *invocation);
void choices_free(struct choices *choices);

/* NULL if the row has no NIC of its own. */
const struct nic *choice_first(const struct choice *row);

const struct nic_candidate *choice_candidate(const struct choice *row,
					     const struct nic *nic);

bool choice_has(const struct choice *row, const struct nic *nic);

/*
 * Whether the plan gives the NIC to some GPU or, on a node without GPUs, might
 * give it to some rank.
 */
bool choices_use(const struct choices *choices, const struct nic *nic);

/* in_force.c: whether the plugin follows a plan. */

void print_in_force(const struct plans *plans);

/* Adds the same to the object, and returns it. */
json_t *json_add_in_force(json_t *object, const struct plans *plans);

/* Whether the NICs in libfabric's lists may not all connect, and why. */
bool find_rails_apart(const struct plans *plans, struct report *why);

#endif
