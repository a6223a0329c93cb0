/* SPDX-License-Identifier: BSD-2-Clause */
/* A plan's reasons, in words. */
#ifndef NICAFF_CORE_REASON_H
#define NICAFF_CORE_REASON_H

#include "policy/plan.h"

/* Why the NIC at index is there. */
struct sentence ranking_reason(const struct plan *plan,
			       const struct nic_ranking *ranking, size_t index);

/* Where a NIC's speed is from. */
struct sentence speed_reason(const struct config *config,
			     const struct nic *nic);

/*
 * The rank, the GPU, the NICs that a limit keeps or else those assigned, and
 * their distance.  The plan is NULL where none was made.
 */
struct sentence plan_summary(const struct plan *plan, int local_rank,
			     size_t limit);

#endif
