/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Dealing the network's ports to the GPUs.  It depends on the machine alone, so
 * every process arrives at the same result without talking to another.
 */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

/* A GPU, or a target that is another device. */
struct hand {
	struct nic_ranking *ranking;
	struct bar bar;
	size_t choices; /* how many ports meet it */
	bool lost;	/* its nearest ports are all missing */
	struct port *first;
	bool asked_to_move;
};

static bool is_or_was_assignable(const struct port *port)
{
	return port_is_in_network(port) && port->presence != HIDDEN;
}

static bool is_nearest(const struct layout *layout, const struct hand *hand,
		       const struct port *port)
{
	return port_is_assignable(port) &&
	       meets_bar(layout, hand->ranking, hand->bar,
			 (size_t) (port - layout->ports));
}

static size_t count_choices(const struct layout *layout,
			    const struct hand *hand)
{
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++)
		count += is_nearest(layout, hand, &layout->ports[i]);
	return count;
}

static struct hand hand_of(const struct layout *layout,
			   struct nic_ranking *ranking)
{
	struct hand hand = {
		.ranking = ranking,
		.bar = bar_of(layout, ranking, is_or_was_assignable)};

	hand.lost = !count_choices(layout, &hand);
	hand.bar = bar_of(layout, ranking, port_is_assignable);
	hand.choices = count_choices(layout, &hand);
	return hand;
}

/* A marked port is on the card of some GPU that has lost nothing. */
static bool is_better_first(const struct hand *hand, const struct port *a,
			    const struct port *b)
{
	/* An idle port may well be a storage port. */
	if (hand->lost && a->phys_port->mark != b->phys_port->mark)
		return a->phys_port->mark;
	if (a->phys_port->wire_load != b->phys_port->wire_load)
		return a->phys_port->wire_load < b->phys_port->wire_load;
	if (a->load != b->load)
		return a->load < b->load;
	if (a == hand->first || b == hand->first)
		return a == hand->first;
	if (a->card->card_load != b->card->card_load)
		return a->card->card_load < b->card->card_load;
	return a->position < b->position;
}

static struct port *pick_first(const struct layout *layout,
			       const struct hand *hand)
{
	struct port *best = NULL;

	for (size_t i = 0; i < layout->count; i++) {
		struct port *port = &layout->ports[i];

		if (is_nearest(layout, hand, port) &&
		    (!best || is_better_first(hand, port, best)))
			best = port;
	}
	return best;
}

static void add_load(struct port *port)
{
	port->load++;
	port->phys_port->wire_load++;
	port->card->card_load++;
}

static void give(const struct layout *layout, const struct hand *hand,
		 const struct port *port)
{
	struct nic_ranking *ranking = hand->ranking;

	ranking->candidates[port - layout->ports].assigned_place =
		(unsigned int) ++ranking->assigned_count;
	ranking->pick = hand->lost ? PICK_FOR_LOST_NIC : PICK_TO_SPREAD;
}

static void mark_used_cards(const struct layout *layout,
			    const struct hand *hand)
{
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].phys_port->mark |=
			layout->ports[i].card == hand->first->card &&
			is_nearest(layout, hand, &layout->ports[i]);
}

static void move(struct hand *hand, struct port *port)
{
	hand->first->load--;
	hand->first->phys_port->wire_load--;
	hand->first->card->card_load--;
	hand->first = port;
	add_load(port);
}

/*
 * Finds the hand an idle physical port, if need be by moving earlier hands.
 * Picking in turn suffices unless speeds make two GPUs' nearest ports overlap
 * in part.
 */
static struct port *make_room(const struct layout *layout, struct hand *hands,
			      size_t count, const struct hand *hand)
{
	struct port *port = pick_first(layout, hand);

	if (!port->phys_port->wire_load)
		return port;
	for (struct hand *other = hands; other < hands + count; other++) {
		struct port *wanted = other->first, *elsewhere;

		if (other->ranking->in_other_pod || other->asked_to_move ||
		    wanted->phys_port->wire_load > 1 ||
		    !is_nearest(layout, hand, wanted))
			continue;
		other->asked_to_move = true;
		elsewhere = make_room(layout, hands, count, other);
		if (elsewhere) {
			move(other, elsewhere);
			mark_used_cards(layout, other);
			return wanted;
		}
	}
	return NULL;
}

static void pick_firsts(const struct layout *layout, struct hand *hands,
			size_t count)
{
	for (size_t i = 0; i < layout->count; i++) {
		struct port *port = &layout->ports[i];

		port->mark = port->load = port->wire_load = port->card_load = 0;
	}
	for (size_t n = 0; n < count; n++) {
		struct hand *hand = &hands[n];
		struct port *port;

		if (hand->ranking->in_other_pod)
			continue;
		for (size_t i = 0; i < n; i++)
			hands[i].asked_to_move = false;
		port = hand->lost ? NULL : make_room(layout, hands, n, hand);
		hand->first = port ? port : pick_first(layout, hand);
		add_load(hand->first);
		if (!hand->lost)
			mark_used_cards(layout, hand);
	}
}

/* Whether some GPU's nearest port is hidden, with all else on its physical
 * port. */
static bool is_pod(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].mark = false;
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].phys_port->mark |=
			layout->ports[i].presence != HIDDEN;

	for (size_t gpu = 0; gpu < layout->gpu_count; gpu++) {
		const struct nic_ranking *ranking =
			&layout->plan->rankings[gpu];
		struct bar bar = bar_of(layout, ranking, port_is_in_network);

		for (size_t i = 0; i < layout->count; i++)
			if (port_is_in_network(&layout->ports[i]) &&
			    !layout->ports[i].phys_port->mark &&
			    meets_bar(layout, ranking, bar, i))
				return true;
	}
	return false;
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
			       const struct hand *hand)
{
	struct port *best = NULL;

	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].mark = false;
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].card->mark |=
			hand->ranking->candidates[i].assigned_place > 0;

	for (size_t i = 0; i < layout->count; i++) {
		struct port *port = &layout->ports[i];

		if (port->phys_port->wire_load ||
		    (port->card->card_load && !port->card->mark) ||
		    !is_nearest(layout, hand, port))
			continue;
		if (!best || port->card->mark > best->card->mark ||
		    (port->card->mark == best->card->mark &&
		     port->position < best->position))
			best = port;
	}
	return best;
}

static void deal_spares(const struct layout *layout, struct hand *hands,
			size_t count)
{
	for (size_t round = 1, dealt = 1; dealt; round++) {
		dealt = 0;
		for (struct hand *hand = hands; hand < hands + count; hand++) {
			struct port *port;

			if (hand->lost ||
			    hand->ranking->assigned_count != round)
				continue;
			port = pick_spare(layout, hand);
			if (!port)
				continue;
			give(layout, hand, port);
			add_load(port);
			dealt++;
		}
	}
}

static int by_need(const void *left, const void *right)
{
	const struct hand *a = left, *b = right;

	if (a->lost != b->lost)
		return COMPARE(a->lost, b->lost);
	if (a->choices != b->choices)
		return COMPARE(a->choices, b->choices);
	return COMPARE(a->ranking->addr, b->ranking->addr);
}

/* One that takes no part gets what it would pick after all the GPUs. */
static void serve_others(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].mark = layout->ports[i].wire_load > 0;

	for (size_t n = 0; n < layout->plan->count; n++) {
		struct nic_ranking *ranking = &layout->plan->rankings[n];
		struct hand hand;

		if (ranking->assigned_count || ranking->addr == PCI_NONE)
			continue;
		hand = hand_of(layout, ranking);
		give(layout, &hand, pick_first(layout, &hand));
	}
}

int deal_nics(struct layout *layout)
{
	size_t count = layout->gpu_count;
	struct hand *hands;

	if (!ARRAY_NEW(hands, count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < count; i++)
		hands[i] = hand_of(layout, &layout->plan->rankings[i]);
	qsort(hands, count, sizeof(*hands), by_need);

	/*
	 * In a pod's ties each GPU keeps its pick among all the GPUs, so that
	 * tasks with one GPU each and the same NICs still differ.
	 */
	pick_firsts(layout, hands, count);
	if (leave_out_other_pods(layout))
		pick_firsts(layout, hands, count);

	for (size_t i = 0; i < count; i++)
		if (!hands[i].ranking->in_other_pod)
			give(layout, &hands[i], hands[i].first);
	deal_spares(layout, hands, count);
	free(hands);
	serve_others(layout);
	return 0;
}
