/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of a plan that is not auto's. */
#include "check/check.h"
#include "policy/plan.h"

#define REMEDY "correct the map; fi_affinity map prints what auto would choose"

/* How many of the plan's GPUs have the NIC's physical port first. */
static size_t count_gpus_on(const struct plan *plan, const struct nic *nic)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++)
		count += plan->rankings[i].assigned_count &&
			 nics_share_phys_port(plan->rankings[i].candidates->nic,
					      nic);
	return count;
}

static void check_crowding(struct findings *findings,
			   const struct choices *choices,
			   const struct plan *best)
{
	const struct plan *plan = &choices->plans->whole;
	size_t fair = 0;

	for (size_t i = 0; i < best->count; i++) {
		size_t count =
			count_gpus_on(best, best->rankings[i].candidates->nic);

		fair = count > fair ? count : fair;
	}
	for (size_t i = 0; i < choices->machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];
		size_t count = count_gpus_on(plan, nic);
		bool is_first = false;

		for (size_t row = 0; row < choices->count; row++)
			is_first |= choice_first(&choices->rows[row]) == nic;
		if (is_first && count > fair)
			add_finding(findings->faults, FINDING_CROWDED_NIC,
				    REMEDY,
				    "%zu GPUs share %s, where no more than %zu "
				    "need to",
				    count, nic->name, fair);
	}
}

void check_map(struct findings *findings, const struct choices *choices)
{
	struct plan_input input;
	struct plan best;

	if (!choices->machine->gpu_count || choices->policy == POLICY_AUTO)
		return;
	input = choices->plans->whole.input;
	input.policy = POLICY_AUTO;
	need_resources(plan_make(&best, input));
	check_crowding(findings, choices, &best);
	plan_free(&best);
}
