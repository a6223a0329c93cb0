/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of the NICs, the GPUs and their places. */
#include <string.h>

#include "check.h"
#include "policy/policy.h"

/* An idle GPU slows its own link down to this or less. */
#define IDLE_GPU_MTS 5000

/* How fast a port that is down may have been; 0 if unknown. */
static uint64_t likely_mbps(const struct nic *nic)
{
	if (nic->link_layer == LINK_ETHERNET && nic_mbps(nic) &&
	    nic_mbps(nic) != PLACEHOLDER_MBPS)
		return nic_effective_mbps(nic);
	return pcie_mbps(nic->link);
}

static uint64_t slow_mbps(const struct machine *machine)
{
	uint64_t fastest = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_is_usable(&machine->nics[i]) &&
		    nic_effective_mbps(&machine->nics[i]) > fastest)
			fastest = nic_effective_mbps(&machine->nics[i]);
	return fastest / 4;
}

/* A card's second port, or a management port, is often left without a cable. */
static bool is_lost(const struct machine *machine, const struct nic *nic)
{
	uint64_t slow;

	if (nic->up || nic->excluded || nic->withheld)
		return false;
	slow = slow_mbps(machine);
	if (likely_mbps(nic) && likely_mbps(nic) <= slow)
		return false;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (machine->nics[i].up &&
		    nics_share_card(&machine->nics[i], nic) &&
		    nic_effective_mbps(&machine->nics[i]) > slow)
			return false;
	return true;
}

static bool shares_first(const struct choices *choices,
			 const struct choice *row)
{
	for (const struct choice *other = choices->rows;
	     other < choices->rows + choices->count; other++)
		if (other != row && choice_first(other) == choice_first(row))
			return true;
	return false;
}

static bool would_serve(const struct choices *choices, const struct choice *row,
			const struct nic *lost)
{
	const struct rank *used = row->order->ranks;
	struct distance distance = choice_rank(choices, row, lost)->distance;
	int order = distance_compare(distance, used->distance);

	if (lost->link_layer == used->nic->link_layer)
		return order < 0 || (!order && shares_first(choices, row));

	/* Among InfiniBand, an Ethernet port is most likely for storage. */
	return order < 0 && (lost->link_layer == LINK_INFINIBAND ||
			     distance.kind == DISTANCE_SWITCH);
}

/* A container is given some NICs, and only for its own GPUs. */
static bool is_ours(const struct machine *machine, const struct choice *row)
{
	return row->gpu && row->own &&
	       (row->number != UNKNOWN || !machine_has_hidden_nic(machine));
}

static void check_nearest(json_t *findings, const struct choices *choices,
			  const struct nic *nic)
{
	if (!is_lost(choices->machine, nic))
		return;
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		if (!is_ours(choices->machine, row) ||
		    !would_serve(choices, row, nic))
			continue;
		add_finding(findings, "nearest-nic-down",
			    "check its cable and its switch port; if it is "
			    "unused, name it in FI_VERBS_NIC_AFFINITY_EXCLUDE",
			    "%s, a nearest NIC of GPU %s, is down", nic->name,
			    pci_text(row->gpu->addr).text);
		return;
	}
}

static void check_socket(json_t *findings, const struct machine *machine,
			 const struct choice *row)
{
	const struct rank *ranks = row->order->ranks;

	if (machine_place(machine, row->gpu->addr)->package == UNKNOWN ||
	    machine_place(machine, ranks->nic->addr)->package == UNKNOWN)
		return;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (ranks[i].distance.kind != DISTANCE_SYSTEM &&
		    (ranks[i].standing == STANDING_CANDIDATE ||
		     ranks[i].standing == STANDING_UNLISTED))
			return;
	add_finding(findings, "no-nic-on-socket",
		    "give that socket a NIC, or keep jobs that need "
		    "the network off this GPU",
		    "GPU %s has no fast, working NIC on its socket",
		    pci_text(row->gpu->addr).text);
}

static void check_link(json_t *findings, const char *kind, const char *name,
		       struct pcie_link link, struct pcie_link max,
		       unsigned int idle_mts)
{
	if (link.mts && (link.lanes < max.lanes ||
			 (link.mts < max.mts && link.mts > idle_mts)))
		add_finding(findings, "pcie-link-degraded",
			    "reseat the card, and check its slot, riser and "
			    "BIOS settings",
			    "the PCIe link of %s %s trained at %s GT/s x%u, "
			    "below its maximum of %s GT/s x%u",
			    kind, name, decimal_text(link.mts).text, link.lanes,
			    decimal_text(max.mts).text, max.lanes);
}

static void check_bond(json_t *findings, const struct nic *nic)
{
	for (size_t i = 0; i < nic->bond.member_count; i++)
		if (!nic->bond.members[i].up)
			add_finding(findings, "bond-member-down",
				    "check that member's cable and its switch "
				    "port",
				    "%s, a member of %s (%s), is down",
				    nic->bond.members[i].name, nic->bond.name,
				    nic->name);
}

/* A card's ports share its link, and several NICs may share a bond. */
static void check_nics(json_t *findings, const struct choices *choices)
{
	for (size_t i = 0; i < choices->machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];
		bool new_card = true, new_bond = true;

		for (size_t j = 0; j < i; j++) {
			const struct nic *seen = choices->nics[j];

			new_card &= !nic_is_usable(seen) ||
				    !nics_share_card(seen, nic);
			new_bond &=
				seen->excluded ||
				strcmp(seen->bond.name, nic->bond.name) != 0;
		}
		if (new_bond && !nic->excluded)
			check_bond(findings, nic);
		if (new_card && nic_is_usable(nic))
			check_link(findings, "NIC", nic->name, nic->link,
				   nic->max_link, 0);
	}
}

static void check_one_network(json_t *findings, const struct choices *choices)
{
	static const char remedy[] = "unless the job spans both networks, name "
				     "its own in FI_VERBS_NIC_AFFINITY_NETWORK";
	const struct nic *first = NULL, *other_layer = NULL,
			 *other_subnet = NULL;

	for (size_t i = 0; i < choices->count; i++) {
		const struct nic *nic = choice_first(&choices->rows[i]);

		if (!first || !nic)
			first = first ? first : nic;
		else if (nic->link_layer != first->link_layer)
			other_layer = nic;
		else if (nic->gid_prefix && first->gid_prefix &&
			 nic->gid_prefix != first->gid_prefix)
			other_subnet = nic;
	}
	if (other_layer)
		add_finding(findings, "mixed-link-layers", remedy,
			    "the chosen NICs are on different link layers: %s "
			    "is %s and %s is %s",
			    first->name, link_layer_names[first->link_layer],
			    other_layer->name,
			    link_layer_names[other_layer->link_layer]);
	if (other_subnet)
		add_finding(
			findings, "mixed-subnets", remedy,
			"the chosen NICs %s and %s are on different subnets",
			first->name, other_subnet->name);
}

/* No bridge leads to any GPU or NIC, and there is more than one NIC to choose.
 */
static void check_flat_tree(json_t *findings, const struct machine *machine)
{
	bool flat = machine->gpu_count && !machine->placed_by_file;
	size_t usable = 0;

	for (size_t i = 0; i < machine->gpu_count; i++)
		flat &= machine_place(machine, machine->gpus[i].addr)->depth <=
			1;
	for (size_t i = 0; i < machine->nic_count; i++) {
		flat &= machine_place(machine, machine->nics[i].addr)->depth <=
			1;
		usable += nic_is_usable(&machine->nics[i]);
	}
	if (flat && usable > 1)
		add_finding(findings, "flat-vm",
			    "name the cloud's topology file for this machine "
			    "type in NCCL_TOPO_FILE or "
			    "FI_VERBS_NIC_AFFINITY_TOPOLOGY",
			    "the PCI tree is flat, as in a VM, and no topology "
			    "file says which NIC is near which GPU");
}

void check_hardware(json_t *findings, const struct choices *choices)
{
	const struct machine *machine = choices->machine;

	for (size_t i = 0; i < machine->nic_count; i++)
		check_nearest(findings, choices, choices->nics[i]);
	for (size_t i = 0; i < machine->gpu_count; i++) {
		const struct gpu *gpu = &machine->gpus[i];

		if (is_ours(machine, &choices->rows[i]))
			check_socket(findings, machine, &choices->rows[i]);
		check_link(findings, "GPU", pci_text(gpu->addr).text, gpu->link,
			   gpu->max_link, IDLE_GPU_MTS);
	}
	check_nics(findings, choices);
	check_one_network(findings, choices);

	/* A map needs no tree. */
	if (!choices->policy->needs_map)
		check_flat_tree(findings, machine);
}
