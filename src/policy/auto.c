/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy: first the job's network, then the nearest NICs on it. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

static int by_pci_order(const void *a, const void *b)
{
	return nic_compare((*(struct port *const *) a)->nic,
			   (*(struct port *const *) b)->nic);
}

static int by_phys_port(const void *left, const void *right)
{
	const struct nic *a = (*(struct port *const *) left)->nic;
	const struct nic *b = (*(struct port *const *) right)->nic;

	return a->physfn != b->physfn ? COMPARE(a->physfn, b->physfn) :
					COMPARE(a->port, b->port);
}

static int group_ports(const struct layout *layout)
{
	struct port **sorted;

	if (!ARRAY_NEW(sorted, layout->count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < layout->count; i++)
		sorted[i] = &layout->ports[i];

	qsort(sorted, layout->count, sizeof(*sorted), by_pci_order);
	for (size_t i = 0; i < layout->count; i++)
		sorted[i]->position = i;

	qsort(sorted, layout->count, sizeof(*sorted), by_phys_port);
	for (size_t i = 0; i < layout->count; i++) {
		struct port *port = sorted[i], *last = sorted[i ? i - 1 : 0];

		port->phys_port = port->card = port;
		if (nics_share_card(last->nic, port->nic))
			port->card = last->card;
		if (nics_share_phys_port(last->nic, port->nic))
			port->phys_port = last->phys_port;
	}
	free(sorted);
	return 0;
}

static struct port describe_port(const struct nic *nic)
{
	struct port port = {.nic = nic,
			    .mbps = nic->up ? nic_effective_mbps(nic) : 0};

	/* FI_VERBS_IFACE leaves out a NIC without an address by accident. */
	if (nic->inaccessible || (nic_is_usable(nic) && nic->not_in_provider &&
				  nic->address != ADDRESS_NONE))
		port.presence = HIDDEN;
	else if (!nic_is_usable(nic) || nic->not_in_provider)
		port.presence = MISSING;
	return port;
}

static void drop(const struct layout *layout, struct port *port,
		 enum drop_reason reason)
{
	for (size_t n = 0; n < layout->plan->count; n++) {
		struct nic_candidate *candidate =
			&layout->plan->rankings[n]
				 .candidates[port - layout->ports];

		if (candidate->drop_reason < reason)
			candidate->drop_reason = reason;
	}
	if (port->presence == PRESENT)
		port->presence = MISSING;
}

/* The network's ports count as down if they lack the address, or crawl. */
static void drop_unfit_ports(const struct layout *layout)
{
	const struct plan *plan = layout->plan;
	uint64_t fastest = 0;

	for_each_port(port, layout) {
		size_t i = (size_t) (port - layout->ports);

		if (!port->in_network)
			drop(layout, port,
			     machine_gpu(plan->input.machine, port->nic->addr) ?
				     DROP_ON_GPU :
				     DROP_OFF_NETWORK);
		else if (plan->rankings->candidates[i].drop_reason)
			drop(layout, port, DROP_OTHER_ADDRESS);
		else if (port->mbps > fastest)
			fastest = port->mbps;
	}

	/* A NIC of unknown speed is not known to be slow. */
	for_each_port(port, layout)
		if (port->in_network && port->mbps &&
		    port->mbps <= fastest / 4 &&
		    port->nic->network_named != NAMED_ITSELF)
			drop(layout, port, DROP_SLOW);
}

static uint64_t package_bit(const struct layout *layout,
			    const struct port *port)
{
	int package =
		machine_place(layout->plan->input.machine, port->nic->addr)
			->package;

	return package >= 0 && package < 64 ? 1ULL << package : UINT64_MAX;
}

/* On a socket where no GPU has a NIC, the network's serve ranks without GPUs.
 */
static void hand_out_for_idle_sockets(const struct layout *layout)
{
	struct nic_verdict *verdicts = layout->plan->verdicts;
	const struct nic *assigned = NULL;
	uint64_t served = 0;

	for_each_port(port, layout) {
		if (verdicts[port - layout->ports].unsettled)
			return;
		if (port->load) {
			assigned = port->nic;
			served |= package_bit(layout, port);
		}
	}
	for_each_port(port, layout)
		verdicts[port - layout->ports].handed_out =
			assigned && port->in_network &&
			port->presence == PRESENT &&
			port->nic->address == assigned->address &&
			!(served & package_bit(layout, port));
}

static int decide(struct layout *layout)
{
	struct plan *plan = layout->plan;
	int ret = group_ports(layout);

	if (!ret)
		ret = choose_network(layout);
	if (!ret)
		ret = flag_unsettled(layout);
	if (ret)
		return ret;
	drop_unfit_ports(layout);
	ret = deal_nics(layout);
	if (ret)
		return ret;

	hand_out_for_idle_sockets(layout);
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

	for (size_t i = 0; i < layout.count; i++)
		layout.ports[i] = describe_port(&machine->nics[i]);
	ret = decide(&layout);
	free(layout.ports);
	return ret;
}
