/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Dealing the network's ports to the GPUs.  It depends on the machine alone, so
 * every process arrives at the same result without talking to another.
 */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/auto/auto.h"

/* A GPU, or a target that is another device. */
struct hand {
	struct order *order;
	struct bar bar;
	size_t choices; /* how many ports meet it */
	bool lost;	/* its nearest ports are all missing */
	struct port *first;
};

static bool is_nearest(const struct layout *layout, const struct hand *hand,
		       const struct port *port)
{
	return port_is_assignable(port) &&
	       meets_bar(layout, hand->order, hand->bar,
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

static struct hand hand_of(const struct layout *layout, struct order *order)
{
	struct hand hand = {.order = order};

	hand.bar = bar_of(layout, order, port_is_assignable);
	hand.choices = count_choices(layout, &hand);
	return hand;
}

/* A marked port is on a wire that a GPU has by right. */
static bool is_better_first(const struct hand *hand, const struct port *a,
			    const struct port *b)
{
	/* An idle port may well be a storage port. */
	if (hand->lost && a->wire->mark != b->wire->mark)
		return a->wire->mark;
	if (a->wire->wire_load != b->wire->wire_load)
		return a->wire->wire_load < b->wire->wire_load;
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
	port->wire->wire_load++;
	port->card->card_load++;
}

static void give(const struct layout *layout, const struct hand *hand,
		 const struct port *port)
{
	struct order *order = hand->order;

	order->ranks[port - layout->ports].own = (unsigned int) ++order->own;
	order->pick = hand->lost ? PICK_FOR_LOST_NIC : PICK_TO_SPREAD;
}

static void pick_firsts(const struct layout *layout, struct hand *hands,
			size_t count)
{
	for (size_t i = 0; i < layout->count; i++) {
		struct port *port = &layout->ports[i];

		port->mark = port->load = port->wire_load = port->card_load = 0;
	}
	for (struct hand *hand = hands; hand < hands + count; hand++) {
		if (hand->order->in_other_pod)
			continue;
		hand->first = pick_first(layout, hand);
		hand->first->wire->mark |= !hand->lost;
		add_load(hand->first);
	}
}

static int by_need(const void *left, const void *right)
{
	const struct hand *a = left, *b = right;

	if (a->lost != b->lost)
		return COMPARE(a->lost, b->lost);
	if (a->choices != b->choices)
		return COMPARE(a->choices, b->choices);
	return COMPARE(a->order->addr, b->order->addr);
}

/* One that takes no part gets what it would pick after all the GPUs. */
static void serve_others(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].mark = layout->ports[i].wire_load > 0;

	for (size_t n = 0; n < layout->plan->count; n++) {
		struct order *order = &layout->plan->orders[n];
		struct hand hand;

		if (order->own || order->addr == PCI_NONE)
			continue;
		hand = hand_of(layout, order);
		give(layout, &hand, pick_first(layout, &hand));
	}
}

int deal_own_nics(struct layout *layout)
{
	size_t count = layout->gpu_count;
	struct hand *hands;

	if (!ARRAY_NEW(hands, count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < count; i++)
		hands[i] = hand_of(layout, &layout->plan->orders[i]);
	qsort(hands, count, sizeof(*hands), by_need);

	pick_firsts(layout, hands, count);
	for (size_t i = 0; i < count; i++)
		if (!hands[i].order->in_other_pod)
			give(layout, &hands[i], hands[i].first);
	free(hands);
	serve_others(layout);
	return 0;
}
