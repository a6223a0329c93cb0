/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Dealing the network's ports to the GPUs.  It depends on the machine alone, so
 * every process arrives at the same result without talking to another.
 */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

/* A GPU, or a target that is another device. */
struct taker {
	struct nic_ranking *ranking;
	struct threshold threshold;
	size_t choices; /* how many ports meet it */
	bool lost;	/* its nearest ports are all missing */
	struct port *first;
	bool asked_to_move;
};

static bool is_assignable(const struct port *port)
{
	return port->in_network && port->presence == PRESENT;
}

static bool is_or_was_assignable(const struct port *port)
{
	return port->in_network && port->presence != HIDDEN;
}

static bool is_nearest(const struct layout *layout, const struct taker *taker,
		       const struct port *port)
{
	return is_assignable(port) &&
	       meets_threshold(layout, taker->ranking, taker->threshold, port);
}

static struct taker taker_of(const struct layout *layout,
			     struct nic_ranking *ranking)
{
	struct taker taker = {
		.ranking = ranking,
		.threshold = threshold_of(layout, ranking, is_assignable)};

	taker.lost = distance_compare(
		threshold_of(layout, ranking, is_or_was_assignable).distance,
		taker.threshold.distance);
	for_each_port(port, layout)
		taker.choices += is_nearest(layout, &taker, port);
	return taker;
}

static bool is_better_first(const struct taker *taker, const struct port *a,
			    const struct port *b)
{
	/* An idle card may well be a storage card. */
	if (taker->lost &&
	    a->phys_port->phys_preferred != b->phys_port->phys_preferred)
		return a->phys_port->phys_preferred;
	if (a->phys_port->phys_load != b->phys_port->phys_load)
		return a->phys_port->phys_load < b->phys_port->phys_load;
	if (a->load != b->load)
		return a->load < b->load;
	if (a == taker->first || b == taker->first)
		return a == taker->first;
	if (a->card->card_load != b->card->card_load)
		return a->card->card_load < b->card->card_load;
	return a->position < b->position;
}

static struct port *pick_first(const struct layout *layout,
			       const struct taker *taker)
{
	struct port *best = NULL;

	for_each_port(port, layout)
		if (is_nearest(layout, taker, port) &&
		    (!best || is_better_first(taker, port, best)))
			best = port;
	return best;
}

static void add_load(struct port *port, int change)
{
	port->load += (size_t) change;
	port->phys_port->phys_load += (size_t) change;
	port->card->card_load += (size_t) change;
}

static void take_first(const struct layout *layout, struct taker *taker,
		       struct port *first)
{
	taker->first = first;
	add_load(first, 1);
	for_each_port(port, layout)
		port->phys_port->phys_preferred |=
			!taker->lost && port->card == first->card &&
			is_nearest(layout, taker, port);
}

static void assign(const struct layout *layout, const struct taker *taker,
		   const struct port *port)
{
	struct nic_ranking *ranking = taker->ranking;

	ranking->candidates[port - layout->ports].assigned_place =
		(unsigned int) ++ranking->assigned_count;
	ranking->pick = taker->lost ? PICK_FOR_LOST_NIC : PICK_TO_SPREAD;
}

/*
 * Finds the taker an idle physical port, if need be by moving earlier ones.
 * Picking in turn suffices unless speeds make their nearest overlap in part.
 */
static struct port *make_room(const struct layout *layout, struct taker *takers,
			      size_t count, const struct taker *taker)
{
	struct port *port = pick_first(layout, taker);

	if (!port->phys_port->phys_load)
		return port;

	for (struct taker *other = takers; other < takers + count; other++) {
		struct port *wanted = other->first;

		if (other->ranking->in_other_pod || other->asked_to_move ||
		    wanted->phys_port->phys_load > 1 ||
		    !is_nearest(layout, taker, wanted))
			continue;
		other->asked_to_move = true;
		port = make_room(layout, takers, count, other);
		if (port) {
			add_load(wanted, -1);
			take_first(layout, other, port);
			return wanted;
		}
	}
	return NULL;
}

static void pick_firsts(const struct layout *layout, struct taker *takers)
{
	for_each_port(port, layout) {
		port->load = port->phys_load = port->card_load = 0;
		port->phys_preferred = false;
	}

	for (size_t n = 0; n < layout->gpu_count; n++) {
		struct taker *taker = &takers[n];
		struct port *port;

		if (taker->ranking->in_other_pod)
			continue;
		for (size_t i = 0; i < n; i++)
			takers[i].asked_to_move = false;
		port = taker->lost ? NULL : make_room(layout, takers, n, taker);
		take_first(layout, taker,
			   port ? port : pick_first(layout, taker));
	}
}

/* Whether some GPU's nearest port is hidden, with all its virtual functions. */
static bool is_pod(const struct layout *layout)
{
	bool found = false;

	for_each_port(port, layout)
		port->phys_port->phys_uses += port->presence != HIDDEN;

	for (size_t gpu = 0; gpu < layout->gpu_count; gpu++) {
		const struct nic_ranking *ranking =
			&layout->plan->rankings[gpu];
		struct threshold threshold =
			threshold_of(layout, ranking, port_is_in_network);

		for_each_port(port, layout)
			found |= port->in_network &&
				 !port->phys_port->phys_uses &&
				 meets_threshold(layout, ranking, threshold,
						 port);
	}

	for_each_port(port, layout)
		port->phys_uses = 0;
	return found;
}

/* Returns whether any GPU is left out. */
static bool leave_out_other_pods(const struct layout *layout)
{
	const struct gpu *gpus = layout->plan->input.machine->gpus;
	size_t inaccessible = 0;

	for (size_t i = 0; i < layout->gpu_count; i++)
		inaccessible += gpus[i].inaccessible;
	if (!inaccessible || inaccessible == layout->gpu_count ||
	    !is_pod(layout))
		return false;

	for (size_t i = 0; i < layout->gpu_count; i++)
		layout->plan->rankings[i].in_other_pod = gpus[i].inaccessible;
	return true;
}

/* Another port of a card that it has, else one of a card that nobody has. */
static struct port *pick_spare(const struct layout *layout,
			       const struct taker *taker)
{
	struct port *best = NULL;
	bool best_is_held = false;

	for_each_port(port, layout)
		if (taker->ranking->candidates[port - layout->ports]
			    .assigned_place)
			port->card->card_holder = taker->ranking;

	for_each_port(port, layout) {
		bool is_held = port->card->card_holder == taker->ranking;

		if (port->phys_port->phys_load ||
		    (port->card->card_load && !is_held) ||
		    !is_nearest(layout, taker, port))
			continue;
		if (!best || (is_held != best_is_held ?
				      is_held :
				      port->position < best->position)) {
			best = port;
			best_is_held = is_held;
		}
	}
	return best;
}

static void deal_spares(const struct layout *layout, const struct taker *takers)
{
	for (size_t round = 1, dealt = 1; dealt; round++) {
		dealt = 0;
		for (size_t n = 0; n < layout->gpu_count; n++) {
			struct port *port = NULL;

			if (!takers[n].lost &&
			    takers[n].ranking->assigned_count == round)
				port = pick_spare(layout, &takers[n]);
			if (!port)
				continue;
			assign(layout, &takers[n], port);
			add_load(port, 1);
			dealt++;
		}
	}
}

static int by_need(const void *left, const void *right)
{
	const struct taker *a = left, *b = right;

	if (a->lost != b->lost)
		return COMPARE(a->lost, b->lost);
	if (a->choices != b->choices)
		return COMPARE(a->choices, b->choices);
	return COMPARE(a->ranking->addr, b->ranking->addr);
}

/* One that takes no part gets what it would pick after all the GPUs. */
static void serve_others(const struct layout *layout)
{
	for_each_port(port, layout)
		port->phys_preferred = port->phys_load;

	for (size_t n = 0; n < layout->plan->count; n++) {
		struct nic_ranking *ranking = &layout->plan->rankings[n];
		struct taker taker;

		if (ranking->assigned_count || ranking->addr == PCI_NONE)
			continue;
		taker = taker_of(layout, ranking);
		assign(layout, &taker, pick_first(layout, &taker));
	}
}

int deal_nics(struct layout *layout)
{
	struct taker *takers;

	if (!ARRAY_NEW(takers, layout->gpu_count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < layout->gpu_count; i++)
		takers[i] = taker_of(layout, &layout->plan->rankings[i]);
	qsort(takers, layout->gpu_count, sizeof(*takers), by_need);

	/*
	 * In a pod's ties each GPU keeps its pick among all the GPUs, so that
	 * tasks with one GPU each and the same NICs still differ.
	 */
	pick_firsts(layout, takers);
	if (leave_out_other_pods(layout))
		pick_firsts(layout, takers);

	for (size_t i = 0; i < layout->gpu_count; i++)
		if (!takers[i].ranking->in_other_pod)
			assign(layout, &takers[i], takers[i].first);
	deal_spares(layout, takers);
	free(takers);

	serve_others(layout);
	return 0;
}
