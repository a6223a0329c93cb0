/* SPDX-License-Identifier: BSD-2-Clause */
/* The NIC that each GPU gets or, on a node without GPUs, each NUMA node. */
#ifndef NICAFF_UTIL_CHOICES_H
#define NICAFF_UTIL_CHOICES_H

#include "inquiry.h"

struct choice {
	const struct gpu *gpu; /* NULL for a NUMA node */
	const struct cpuset *cpus;
	int number; /* the N of gpu:N; UNKNOWN if this process cannot see it */
	int numa;
	const struct nic *nic; /* NULL if the policy has no answer */
};

struct choices {
	const struct node *node;
	const struct policy *policy;
	bool policy_works; /* else no row has a NIC */
	struct choice *rows;
	size_t count;
	const struct nic **nics; /* in the order that people count them */
};

/* NULL means the policy that is set, and auto in place of none or a bad one. */
void choices_make(struct choices *choices, struct inquiry *inquiry,
		  const struct policy *policy);
void choices_free(struct choices *choices);

struct distance choice_distance(const struct choices *choices,
				const struct choice *row,
				const struct nic *nic);

/* The forms of show other than its tables. */
void show_json(const struct choices *choices);
void show_dot(const struct choices *choices);

#endif
