/* SPDX-License-Identifier: BSD-2-Clause */
/* A plan's reasons, in words. */
#ifndef NICAFF_POLICY_REASON_H
#define NICAFF_POLICY_REASON_H

#include "policy/plan.h"

struct reason {
	char text[256];
};

/* Why the NIC at index is there. */
struct reason ranking_reason(const struct plan *plan,
			     const struct nic_ranking *ranking, size_t index);

/*
 * The rank, the GPU, the NICs that a limit keeps or else its own, and their
 * distance.  The plan is NULL where none was made.
 */
struct reason plan_summary(const struct plan *plan, int local_rank,
			   size_t limit);

#endif
