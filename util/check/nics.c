/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of NICs and bond members that are down. */
#include <string.h>

#include "check/check.h"
#include "policy/plan.h"

/* How fast a port that is down may have been; 0 if unknown. */
static uint64_t likely_mbps(const struct nic *nic)
{
	if (nic->link_layer == LINK_ETHERNET && nic_mbps(nic) &&
	    nic_mbps(nic) != PLACEHOLDER_MBPS)
		return nic_effective_mbps(nic);
	return pcie_mbps(nic->link);
}

static uint64_t fastest_mbps(const struct machine *machine)
{
	uint64_t fastest = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_is_usable(&machine->nics[i]) &&
		    nic_effective_mbps(&machine->nics[i]) > fastest)
			fastest = nic_effective_mbps(&machine->nics[i]);
	return fastest;
}

/* A card's second port, or a management port, is often left without a cable. */
static bool is_lost(const struct machine *machine, const struct nic *nic)
{
	uint64_t slow;

	if (nic->up || nic->excluded || nic->inaccessible)
		return false;
	slow = fastest_mbps(machine) / 4;
	if (likely_mbps(nic) && likely_mbps(nic) <= slow)
		return false;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (machine->nics[i].up &&
		    nics_share_card(&machine->nics[i], nic) &&
		    nic_effective_mbps(&machine->nics[i]) > slow)
			return false;
	return true;
}

/* Brings the lost NICs of a copy up.  Returns whether there were any. */
static bool revive(struct nic *nics, const struct machine *machine)
{
	bool any = false;

	for (size_t i = 0; i < machine->nic_count; i++) {
		uint64_t fastest, likely = likely_mbps(&nics[i]);

		if (!is_lost(machine, &machine->nics[i]))
			continue;
		fastest = fastest_mbps(machine);
		nics[i].up = any = true;
		nics[i].override_mbps =
			likely && likely < fastest ? likely : fastest;
	}
	return any;
}

static bool is_on_network(const struct nic_ranking *order, size_t count,
			  const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(order->candidates[i].nic->name, name))
			return order->candidates[i].drop_reason == DROP_NONE;
	return false;
}

static bool is_worse_off(const struct choices *choices,
			 const struct choice *row,
			 const struct nic_ranking *revived,
			 const struct nic_candidate *lost)
{
	const struct nic_candidate *used = row->ranking->candidates;
	int order = distance_compare(lost->distance, used->distance);

	return order < 0 || (!order && count_rows_on(choices, used->nic) > 1) ||
	       (choices->policy != POLICY_MANUAL &&
		!is_on_network(revived, choices->machine->nic_count,
			       used->nic->name));
}

static void report_lost(struct findings *findings,
			const struct choices *choices,
			const struct plan *revived, const struct nic *nic)
{
	for (size_t gpu = 0; gpu < choices->count; gpu++) {
		const struct choice *row = &choices->rows[gpu];
		const struct nic_ranking *order = &revived->rankings[gpu];

		for (size_t i = 0; i < order->assigned_count; i++) {
			if (order->candidates[i].nic != nic ||
			    !row_is_ours(choices, row) ||
			    !is_worse_off(choices, row, order,
					  &order->candidates[i]))
				continue;
			add_finding(
				findings->faults, FINDING_NEAREST_NIC_DOWN,
				"check its cable and its switch port; if it is "
				"unused, name it in "
				"FI_VERBS_NIC_AFFINITY_EXCLUDE",
				"%s, a nearest NIC of GPU %s, is down",
				nic->name, pci_text(row->gpu->addr).text);
			return;
		}
	}
}

/*
 * A NIC is missed if a GPU would own it once it is up.  Asking the policy keeps
 * front-end ports and those of other networks out of it.
 */
static void check_lost(struct findings *findings, const struct choices *choices)
{
	const struct machine *machine = choices->machine;
	struct plan_input input = choices->plans->whole.input;
	struct machine copy = *machine;
	struct plan revived = {0};

	copy.nics = need_memory(array_copy(machine->nics, machine->nic_count,
					   sizeof(struct nic)));
	input.machine = &copy;
	input.policy = POLICY_AUTO;
	if (revive(copy.nics, machine))
		need_resources(plan_make(&revived, input));
	for (size_t i = 0; revived.rankings && i < machine->nic_count; i++)
		if (!choices->nics[i]->up)
			report_lost(
				findings, choices, &revived,
				&copy.nics[choices->nics[i] - machine->nics]);
	plan_free(&revived);
	free(copy.nics);
}

static void check_bond(struct findings *findings, const struct nic *nic)
{
	for (size_t i = 0; i < nic->bond.member_count; i++)
		if (!nic->bond.members[i].up)
			add_finding(findings->faults, FINDING_BOND_MEMBER_DOWN,
				    "check that member's cable and its switch "
				    "port",
				    "%s, a member of %s (%s), is down",
				    nic->bond.members[i].name, nic->bond.name,
				    nic->name);
}

void check_nics(struct findings *findings, const struct choices *choices)
{
	if (choices->machine->gpu_count)
		check_lost(findings, choices);

	/* Several NICs may share a bond. */
	for (size_t i = 0; i < choices->machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];
		bool is_new = nic->bond.member_count && !nic->excluded;

		for (size_t j = 0; is_new && j < i; j++)
			is_new = choices->nics[j]->excluded ||
				 strcmp(choices->nics[j]->bond.name,
					nic->bond.name) != 0;
		if (is_new)
			check_bond(findings, nic);
	}
}
