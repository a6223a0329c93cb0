/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy: first the job's network, then the nearest NICs on it. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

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
		const struct nic_candidate *candidate =
			&plan->rankings[0].candidates[i];

		has_other |= candidate_is_assignable(candidate) &&
			     !is_on_gpu(layout, candidate->nic);
	}
	for (size_t i = 0; has_other && i < layout->count; i++) {
		if (!is_on_gpu(layout, layout->ports[i].nic))
			continue;
		layout->ports[i].presence = IGNORED;
		for (size_t n = 0; n < plan->count; n++)
			if (plan->rankings[n].candidates[i].drop_reason <
			    DROP_ON_GPU)
				plan->rankings[n].candidates[i].drop_reason =
					DROP_ON_GPU;
	}
}

static enum presence presence_of(const struct nic_candidate *candidate)
{
	const struct nic *nic = candidate->nic;

	if (candidate_is_assignable(candidate))
		return PRESENT;
	if (nic->inaccessible ||
	    (candidate->drop_reason == DROP_NOT_IN_PROVIDER &&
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
		if (!port->phys_port && nics_share_phys_port(other->nic, nic))
			port->phys_port = other;
		if (!port->card && nics_share_card(other->nic, nic))
			port->card = other;
	}

	/* An InfiniBand card's spare port is often left set to Ethernet. */
	if (!nic->up && nic->link_layer == LINK_ETHERNET && beside_infiniband)
		port->was_cabled = false;
}

static void apply_standings(const struct layout *layout,
			    struct nic_ranking *ranking)
{
	for (size_t i = 0; i < layout->count; i++)
		if (candidate_is_assignable(&ranking->candidates[i]))
			ranking->candidates[i].drop_reason =
				layout->ports[i].drop_reason;
}

static int decide(struct layout *layout)
{
	struct plan *plan = layout->plan;
	int ret;

	choose_network(layout);
	for (size_t n = 0; n < plan->count; n++)
		apply_standings(layout, &plan->rankings[n]);
	ret = deal_nics(layout);
	if (ret)
		return ret;

	for (size_t n = 0; n < plan->count; n++) {
		if (plan->rankings[n].addr == PCI_NONE)
			choose_for_cpus(layout, &plan->rankings[n]);
		sort_ranking(layout, &plan->rankings[n]);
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
			presence_of(&plan->rankings[0].candidates[i]);
	}
	for (size_t i = 0; i < layout.count; i++)
		describe_port(&layout, &layout.ports[i]);
	set_aside_gpus_ports(&layout);

	ret = decide(&layout);
	free(layout.ports);
	return ret;
}
