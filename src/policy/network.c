/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which NICs form the job's network.  A wrong network hangs a job, and the best
 * evidence for the right one is where the builder put the cards.  NICs that are
 * not present count as evidence, so that a failure never changes the network,
 * but a network without a NIC that is present cannot win.
 */
#include "policy/steps.h"

#define for_each_port(each, layout)                                            \
	for (struct port * (each) = (layout)->ports;                           \
	     (each) < (layout)->ports + (layout)->count; (each)++)

/* Marks the ports that are some GPU's nearest. */
static void mark_nearest(const struct layout *layout, port_test *among)
{
	for_each_port(port, layout)
		port->mark = false;
	for (size_t gpu = 0; gpu < layout->gpu_count; gpu++) {
		const struct nic_ranking *ranking =
			&layout->plan->rankings[gpu];
		struct bar bar = bar_of(layout, ranking, among);

		for (size_t i = 0; i < layout->count; i++)
			if (among(&layout->ports[i]) &&
			    meets_bar(layout, ranking, bar, i))
				layout->ports[i].mark = true;
	}
}

/* What the network's ports that are like a given one add up to. */
struct tally {
	size_t nearest_cards;
	size_t wires;
	uint64_t total_mbps; /* of the physical ports that are present */
	uint64_t best_mbps;
	bool present;
};

typedef bool likeness(const struct nic *a, const struct nic *b);

static bool same_link_layer(const struct nic *a, const struct nic *b)
{
	return a->link_layer == b->link_layer;
}

static bool same_model(const struct nic *a, const struct nic *b)
{
	return a->model == b->model;
}

/* No NIC is owned yet, so the loads serve to count each physical port and card
 * once. */
static struct tally tally(const struct layout *layout, const struct nic *sample,
			  likeness *alike)
{
	struct tally sum = {0};

	for_each_port(port, layout) {
		if (!port_is_in_network(port) || !alike(port->nic, sample))
			continue;
		sum.nearest_cards += port->mark && !port->card->card_load++;
		sum.wires += !port->phys_port->wire_load++;
		if (port->mbps > sum.best_mbps)
			sum.best_mbps = port->mbps;

		/* A NIC of unknown speed counts, but never outweighs. */
		if (port->presence == PRESENT && !port->phys_port->load++)
			sum.total_mbps += port->mbps ? port->mbps : 1;
		sum.present |= port->presence == PRESENT;
	}
	for_each_port(port, layout)
		port->load = port->wire_load = port->card_load = 0;
	return sum;
}

static void drop_unlike(const struct layout *layout, const struct nic *sample,
			likeness *alike, enum drop_reason why)
{
	for_each_port(port, layout)
		if (port_is_in_network(port) && !alike(port->nic, sample))
			port->drop_reason = why;
}

/* A link layer's name takes in its management ports, which are still slow. */
static void drop_slow_ports(const struct layout *layout, bool spare_named)
{
	uint64_t fastest = 0;

	for_each_port(port, layout)
		if (port_is_assignable(port) && port->mbps > fastest)
			fastest = port->mbps;

	/* A NIC of unknown speed is not known to be slow. */
	for_each_port(port, layout)
		if (port_is_in_network(port) && port->mbps &&
		    port->mbps <= fastest / 4 &&
		    !(spare_named && port->nic->network_named == NAMED_ITSELF))
			port->drop_reason = DROP_SLOW;
}

/* Where no port of its kind works, one that is down was never cabled. */
static bool port_is_witness(const struct port *port)
{
	return port_is_in_network(port) && port->was_cabled;
}

static void keep_one_link_layer(const struct layout *layout)
{
	/* The earlier wins a tie. */
	static const struct nic samples[] = {{.link_layer = LINK_INFINIBAND},
					     {.link_layer = LINK_ETHERNET},
					     {.link_layer = LINK_UNKNOWN}};
	const struct nic *best = NULL;
	uint64_t best_weight = 0;

	mark_nearest(layout, port_is_witness);
	for (size_t i = 0; i < LINK_LAYER_COUNT; i++) {
		struct tally sum = tally(layout, &samples[i], same_link_layer);
		uint64_t weight =
			layout->gpu_count ? sum.nearest_cards : sum.total_mbps;

		if (sum.present && (!best || weight > best_weight)) {
			best = &samples[i];
			best_weight = weight;
		}
	}
	if (best)
		drop_unlike(layout, best, same_link_layer,
			    DROP_OTHER_LINK_LAYER);
}

/* Whether no earlier port of the network is of its model. */
static bool leads_its_model(const struct layout *layout,
			    const struct port *port)
{
	for (const struct port *other = layout->ports; other < port; other++)
		if (port_is_in_network(other) &&
		    same_model(other->nic, port->nic))
			return false;
	return port_is_in_network(port) && port->nic->model;
}

static bool is_commoner(struct tally a, struct tally b)
{
	if (a.nearest_cards != b.nearest_cards)
		return a.nearest_cards > b.nearest_cards;
	return a.best_mbps != b.best_mbps ? a.best_mbps > b.best_mbps :
					    a.wires > b.wires;
}

static bool is_outdone(const struct layout *layout, struct tally model,
		       struct tally commonest)
{
	bool one_card_short = commonest.nearest_cards + 1 == layout->gpu_count;

	if (model.best_mbps &&
	    !is_as_fast(model.best_mbps, commonest.best_mbps))
		return true;

	/* The card that is short is a replacement. */
	return model.nearest_cards < commonest.nearest_cards &&
	       commonest.wires >= layout->gpu_count && !one_card_short;
}

static void drop_other_models(const struct layout *layout)
{
	struct tally commonest = {0};

	mark_nearest(layout, port_is_in_network);
	for_each_port(port, layout) {
		struct tally model;

		if (!leads_its_model(layout, port))
			continue;
		model = tally(layout, port->nic, same_model);
		if (model.present && is_commoner(model, commonest))
			commonest = model;
	}

	for_each_port(leader, layout) {
		if (!commonest.nearest_cards ||
		    !leads_its_model(layout, leader) ||
		    !is_outdone(layout, tally(layout, leader->nic, same_model),
				commonest))
			continue;
		for_each_port(port, layout)
			if (port_is_in_network(port) &&
			    same_model(port->nic, leader->nic))
				port->drop_reason = DROP_OTHER_MODEL;
	}
}

static bool is_some_gpus_only_nearest(const struct layout *layout,
				      const struct port *port)
{
	for (size_t gpu = 0; gpu < layout->gpu_count; gpu++) {
		const struct nic_candidate *candidates =
			layout->plan->rankings[gpu].candidates;
		struct distance own = candidates[port - layout->ports].distance;
		bool rivalled = false;

		for (size_t i = 0; i < layout->count; i++)
			rivalled |=
				port_is_in_network(&layout->ports[i]) &&
				layout->ports[i].phys_port != port->phys_port &&
				distance_compare(candidates[i].distance, own) <=
					0;
		if (!rivalled)
			return true;
	}
	return false;
}

/* The port through which the node is reached is not one of its rails. */
static void drop_front_end(const struct layout *layout)
{
	const struct port *routed = NULL;
	bool has_stand_in = false, is_last = true;

	for_each_port(port, layout) {
		if (!port->nic->default_route)
			continue;
		if (routed && routed->phys_port != port->phys_port)
			return;
		routed = port;
	}
	if (!routed || routed->nic->link_layer != LINK_ETHERNET ||
	    routed->nic->shares_subnet ||
	    is_some_gpus_only_nearest(layout, routed))
		return;

	/* Its own card's other port may well be down for want of a cable. */
	for_each_port(port, layout) {
		if (!port_is_in_network(port) ||
		    port->phys_port == routed->phys_port)
			continue;
		is_last &= !port_is_assignable(port);
		has_stand_in |= is_as_fast(port->mbps, routed->mbps) &&
				(port_is_assignable(port) ||
				 port->card != routed->card);
	}
	for_each_port(port, layout)
		if (has_stand_in && !is_last && port_is_in_network(port) &&
		    port->phys_port == routed->phys_port)
			port->drop_reason = DROP_FRONT_END;
}

static bool keep_named(const struct layout *layout)
{
	bool any = false;

	for_each_port(port, layout)
		any |= port->nic->network_named && port->presence == PRESENT;
	for_each_port(port, layout)
		if (any && !port->nic->network_named)
			port->drop_reason = DROP_NOT_NAMED;
	return any;
}

void choose_network(struct layout *layout)
{
	bool named = keep_named(layout);

	drop_slow_ports(layout, named);
	if (named)
		return;
	keep_one_link_layer(layout);
	if (!layout->gpu_count)
		return;
	drop_other_models(layout);
	drop_front_end(layout);
}
