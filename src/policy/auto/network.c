/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which NICs form the job's network.  A wrong network hangs a job, and the best
 * evidence for the right one is where the builder put the cards.  NICs that are
 * not present count as evidence, so that a failure never changes the network,
 * but a network without a NIC that is present cannot win.
 */
#include "policy/auto/auto.h"

#define for_each_port(each, layout)                                            \
	for (struct port * (each) = (layout)->ports;                           \
	     (each) < (layout)->ports + (layout)->count; (each)++)

/* Marks the ports that are some GPU's nearest. */
static void mark_nearest(const struct layout *layout)
{
	for_each_port(port, layout)
		port->mark = false;
	for (size_t gpu = 0; gpu < layout->gpu_count; gpu++) {
		const struct order *order = &layout->plan->orders[gpu];
		struct bar bar = bar_of(layout, order, port_is_in_network);

		for (size_t i = 0; i < layout->count; i++)
			if (port_is_in_network(&layout->ports[i]) &&
			    meets_bar(layout, order, bar, i))
				layout->ports[i].mark = true;
	}
}

/* What the network's ports that are like a given one add up to. */
struct tally {
	size_t nearest_cards;
	size_t wires;
	uint64_t total_mbps; /* of the wires that are present */
	uint64_t best_mbps;
	bool present;
};

typedef bool likeness(const struct nic *a, const struct nic *b);

static bool same_link_layer(const struct nic *a, const struct nic *b)
{
	return a->link_layer == b->link_layer;
}

/* No NIC is owned yet, so the loads serve to count each wire and card once. */
static struct tally tally(const struct layout *layout, const struct nic *sample,
			  likeness *alike)
{
	struct tally sum = {0};

	for_each_port(port, layout) {
		if (!port_is_in_network(port) || !alike(port->nic, sample))
			continue;
		sum.nearest_cards += port->mark && !port->card->card_load++;
		sum.wires += !port->wire->wire_load++;
		if (port->mbps > sum.best_mbps)
			sum.best_mbps = port->mbps;

		/* The 1 lets NICs of unknown speed count, but never outweigh.
		 */
		if (port->presence == PRESENT && !port->wire->load++)
			sum.total_mbps += port->mbps ? port->mbps : 1;
		sum.present |= port->presence == PRESENT;
	}
	for_each_port(port, layout)
		port->load = port->wire_load = port->card_load = 0;
	return sum;
}

static void drop_unlike(const struct layout *layout, const struct nic *sample,
			likeness *alike, enum standing why)
{
	for_each_port(port, layout)
		if (port_is_in_network(port) && !alike(port->nic, sample))
			port->standing = why;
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
			port->standing = STANDING_SLOW;
}

static void keep_one_link_layer(const struct layout *layout)
{
	/* The earlier wins a tie. */
	static const struct nic samples[] = {{.link_layer = LINK_INFINIBAND},
					     {.link_layer = LINK_ETHERNET},
					     {.link_layer = LINK_UNKNOWN}};
	const struct nic *best = NULL;
	uint64_t best_weight = 0;

	mark_nearest(layout);
	for (size_t i = 0; i < LINK_LAYER_COUNT; i++) {
		struct tally sum = tally(layout, &samples[i], same_link_layer);
		uint64_t weight =
			layout->gpu_count ? sum.nearest_cards : sum.total_mbps;

		if (sum.present && (!best || weight > best_weight)) {
			best = &samples[i];
			best_weight = weight;
		}
	}
	drop_unlike(layout, best, same_link_layer, STANDING_OTHER_LINK_LAYER);
}

static bool keep_named(const struct layout *layout)
{
	bool any = false;

	for_each_port(port, layout)
		any |= port->nic->network_named && port->presence == PRESENT;
	for_each_port(port, layout)
		if (any && !port->nic->network_named)
			port->standing = STANDING_NOT_NAMED;
	return any;
}

void choose_network(struct layout *layout)
{
	bool named = keep_named(layout);

	drop_slow_ports(layout, named);
	if (!named && !layout->gpu_count)
		keep_one_link_layer(layout);
}
