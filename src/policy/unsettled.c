/* SPDX-License-Identifier: BSD-2-Clause */
/* Where the rules found a network, but the machine could be read another way.
 */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

/* In a copy of the ports: adds those that a rule dropped, but that might do. */
static void admit_rivals(const struct layout *trial)
{
	const struct port *member = trial->ports;
	uint64_t fastest = 0;

	while (!member->in_network)
		member++;
	for_each_port(port, trial) {
		if (port->in_network && port->presence == PRESENT &&
		    nic_mbps(port->nic) > fastest)
			fastest = nic_mbps(port->nic);
	}

	for_each_port(port, trial) {
		port->mbps = port->presence == PRESENT ? nic_mbps(port->nic) :
							 fastest;
		port->in_network |=
			port->rules_passed && port->presence == PRESENT &&
			nic_card_link(port->nic).lanes >=
				nic_card_link(member->nic).lanes &&
			(port->nic->link_layer == member->nic->link_layer ||
			 port->mbps > fastest);
	}
}

/*
 * Where distance tells nothing, a rival that is faster is a doubt.  With GPUs,
 * so is one four times as fast that is no front end, and a front end that is
 * among cards of another model.
 */
static void flag_oddities(const struct layout *layout,
			  const struct layout *trial)
{
	const struct nic *member = NULL;
	bool is_mixed = false;
	uint64_t fastest = 0;

	for (size_t i = 0; i < layout->count; i++) {
		if (!layout->ports[i].in_network)
			continue;
		member = member ? member : layout->ports[i].nic;
		is_mixed |= layout->ports[i].nic->model != member->model;
		if (trial->ports[i].mbps > fastest)
			fastest = trial->ports[i].mbps;
	}

	for_each_port(port, trial) {
		size_t i = (size_t) (port - trial->ports);
		bool is_odd = !is_as_fast(fastest, port->mbps);

		if (layout->gpu_count)
			is_odd = port->nic->default_route ?
					 is_mixed &&
						 layout->ports[i].in_network :
					 fastest && port->mbps / 4 >= fastest;
		layout->plan->verdicts[i].unsettled =
			port->in_network && is_odd;
	}
}

int flag_unsettled(const struct layout *layout)
{
	struct layout trial = *layout;
	size_t gpus = layout->gpu_count, cards = 0;
	bool has_rival = false;

	for_each_port(port, layout)
		if (port->in_network &&
		    port->nic->network_named == NAMED_ITSELF)
			return 0;

	trial.ports =
		array_copy(layout->ports, layout->count, sizeof(*trial.ports));
	if (!trial.ports)
		return -FI_ENOMEM;
	admit_rivals(&trial);
	flag_oddities(layout, &trial);

	for (size_t gpu = 0; gpu < gpus; gpu++) {
		const struct nic_ranking *ranking =
			&layout->plan->rankings[gpu];
		struct threshold threshold =
			threshold_of(&trial, ranking, port_is_in_network);

		for_each_port(port, &trial) {
			if (!port->in_network ||
			    !meets_threshold(&trial, ranking, threshold, port))
				continue;
			port->load++;
			cards += !trial.ports[port->card - layout->ports]
					  .card_load++;
			has_rival |=
				!layout->ports[port - trial.ports].in_network;
		}
	}

	/* A dropped port is some GPU's nearest, or the nearest do not divide
	 * evenly. */
	for (size_t i = 0; cards && i < layout->count; i++)
		layout->plan->verdicts[i].unsettled |=
			trial.ports[i].load &&
			(has_rival ? !layout->ports[i].in_network :
				     gpus % cards && cards % gpus);
	free(trial.ports);
	return 0;
}
