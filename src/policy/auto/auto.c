/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy: first the job's network, then the nearest NICs on it. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/auto/auto.h"
#include "policy/policy.h"

/* What an InfiniBand port without a link gives as its rate, at most. */
#define UNTRAINED_MBPS 10000

static bool is_on_gpu(const struct layout *layout, const struct nic *nic)
{
	return machine_gpu(layout->plan->input.machine, nic->addr);
}

/* Gaudi's own ports are not the host's to use, unless there is no other. */
static void set_aside_gpus_ports(const struct layout *layout)
{
	const struct plan *plan = layout->plan;
	bool has_other = false;

	for (size_t i = 0; i < layout->count; i++) {
		const struct rank *rank = &plan->orders[0].ranks[i];

		has_other |= rank_is_assignable(rank) &&
			     !is_on_gpu(layout, rank->nic);
	}
	for (size_t i = 0; has_other && i < layout->count; i++) {
		if (!is_on_gpu(layout, layout->ports[i].nic))
			continue;
		layout->ports[i].presence = IGNORED;
		for (size_t n = 0; n < plan->count; n++)
			if (plan->orders[n].ranks[i].standing < STANDING_ON_GPU)
				plan->orders[n].ranks[i].standing =
					STANDING_ON_GPU;
	}
}

static enum presence presence_of(const struct rank *rank)
{
	const struct nic *nic = rank->nic;

	if (rank_is_assignable(rank))
		return PRESENT;
	if (nic->withheld || (rank->standing == STANDING_UNOFFERED &&
			      nic->address != ADDRESS_NONE))
		return HIDDEN;
	return MISSING;
}

static bool has_true_rate(const struct nic *nic)
{
	return nic->up || nic->override_mbps ||
	       (nic_mbps(nic) > UNTRAINED_MBPS &&
		nic_mbps(nic) != PLACEHOLDER_MBPS);
}

/* As fast as its like, else as its PCIe link, but no faster than any other. */
static uint64_t guess_mbps(const struct layout *layout, const struct nic *nic)
{
	uint64_t alike = 0, fastest = 0, pcie = pcie_mbps(nic->link);

	for (size_t i = 0; i < layout->count; i++) {
		const struct nic *other = layout->ports[i].nic;
		uint64_t mbps = other->up ? nic_effective_mbps(other) : 0;

		if (mbps > fastest)
			fastest = mbps;
		if (mbps > alike && other->model == nic->model &&
		    other->link_layer == nic->link_layer)
			alike = mbps;
	}
	if (alike)
		fastest = alike;
	return pcie && pcie < fastest ? pcie : fastest;
}

static void describe_port(const struct layout *layout, struct port *port)
{
	const struct nic *nic = port->nic;
	bool beside_infiniband = false;

	port->mbps = has_true_rate(nic) ? nic_effective_mbps(nic) :
					  guess_mbps(layout, nic);
	for (size_t i = 0; i < layout->count; i++) {
		struct port *other = &layout->ports[i];

		port->position += nic_compare(other->nic, nic) < 0;
		port->was_cabled |= other->nic->up && !other->nic->excluded &&
				    other->nic->model == nic->model &&
				    other->nic->link_layer == nic->link_layer;
		beside_infiniband |=
			other->nic->link_layer == LINK_INFINIBAND &&
			nics_share_card(other->nic, nic);
		if (!port->wire && nics_share_wire(other->nic, nic))
			port->wire = other;
		if (!port->card && nics_share_card(other->nic, nic))
			port->card = other;
	}

	/* An InfiniBand card's spare port is often left set to Ethernet. */
	if (!nic->up && nic->link_layer == LINK_ETHERNET && beside_infiniband)
		port->was_cabled = false;
}

static void apply_standings(const struct layout *layout, struct order *order)
{
	for (size_t i = 0; i < layout->count; i++)
		if (rank_is_assignable(&order->ranks[i]))
			order->ranks[i].standing = layout->ports[i].standing;
}

static int decide(struct layout *layout)
{
	struct plan *plan = layout->plan;
	int ret;

	choose_network(layout);
	for (size_t n = 0; n < plan->count; n++)
		apply_standings(layout, &plan->orders[n]);
	ret = deal_own_nics(layout);
	if (ret)
		return ret;

	for (size_t n = 0; n < plan->count; n++) {
		if (plan->orders[n].addr == PCI_NONE)
			choose_for_cpus(layout, &plan->orders[n]);
		sort_order(layout, &plan->orders[n]);
	}
	spread_later_places(layout);
	return 0;
}

int auto_plan(struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	struct layout layout = {.plan = plan,
				.count = machine->nic_count,
				.gpu_count = machine->gpu_count};
	int ret;

	if (!plan->count)
		return 0;
	if (!ARRAY_NEW(layout.ports, layout.count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < layout.count; i++) {
		layout.ports[i].nic = &machine->nics[i];
		layout.ports[i].presence =
			presence_of(&plan->orders[0].ranks[i]);
	}
	for (size_t i = 0; i < layout.count; i++)
		describe_port(&layout, &layout.ports[i]);
	set_aside_gpus_ports(&layout);

	ret = decide(&layout);
	free(layout.ports);
	return ret;
}
