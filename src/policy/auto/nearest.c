/* SPDX-License-Identifier: BSD-2-Clause */
/* What "nearest" means: distance, and then speed. */
#include "base/array.h"
#include "policy/auto/auto.h"

struct port *port_of(const struct layout *layout, const struct rank *rank)
{
	return &layout->ports[rank->nic - layout->ports->nic];
}

bool port_is_in_network(const struct port *port)
{
	return port->standing == STANDING_CANDIDATE &&
	       port->presence != IGNORED;
}

bool port_is_assignable(const struct port *port)
{
	return port->standing == STANDING_CANDIDATE &&
	       port->presence == PRESENT;
}

bool is_as_fast(uint64_t mbps, uint64_t best)
{
	return mbps * 5 >= best * 4;
}

struct bar bar_of(const struct layout *layout, const struct order *order,
		  port_test *among)
{
	struct bar bar = {.distance.kind = DISTANCE_KIND_COUNT};

	for (size_t i = 0; i < layout->count; i++) {
		const struct port *port = &layout->ports[i];
		int farther = distance_compare(order->ranks[i].distance,
					       bar.distance);

		if (among(port) &&
		    (farther < 0 || (!farther && port->mbps > bar.mbps)))
			bar = (struct bar){order->ranks[i].distance,
					   port->mbps};
	}
	return bar;
}

bool meets_bar(const struct layout *layout, const struct order *order,
	       struct bar bar, size_t index)
{
	return !distance_compare(order->ranks[index].distance, bar.distance) &&
	       is_as_fast(layout->ports[index].mbps, bar.mbps);
}

static int by_class(const struct rank *a, const struct rank *b)
{
	if (a->standing != b->standing)
		return COMPARE(a->standing, b->standing);
	return distance_compare(a->distance, b->distance);
}

static bool is_own(const struct rank *rank)
{
	return rank->own;
}

static int by_speed(const void *left, const void *right, void *layout)
{
	const struct port *a = port_of(layout, left),
			  *b = port_of(layout, right);
	int order = by_class(left, right);

	if (order)
		return order;
	if (a->mbps != b->mbps)
		return COMPARE(b->mbps, a->mbps);
	if (is_own(left) != is_own(right))
		return is_own(left) ? -1 : 1;
	return COMPARE(a->position, b->position);
}

static int by_place(const void *left, const void *right, void *layout)
{
	const struct rank *a = left, *b = right;

	/* As unsigned, one less than "not own" is the greatest. */
	if (a->own != b->own)
		return COMPARE(a->own - 1, b->own - 1);
	if (a->merit != b->merit)
		return COMPARE(a->merit, b->merit);
	if (a->turn != b->turn)
		return COMPARE(a->turn, b->turn);
	return COMPARE(port_of(layout, a)->position,
		       port_of(layout, b)->position);
}

/* Returns where the ties of the first rank end. */
static struct rank *mark_ties(const struct layout *layout, struct rank *first,
			      const struct rank *end, unsigned int merit)
{
	struct rank *after = first;

	for (; after < end && !by_class(first, after) &&
	       is_as_fast(port_of(layout, after)->mbps,
			  port_of(layout, first)->mbps);
	     after++)
		port_of(layout, after)->wire->mark = 0;
	for (struct rank *rank = first; rank < after; rank++) {
		rank->merit = merit;
		rank->turn = (unsigned int) port_of(layout, rank)->wire->mark++;
	}
	return after;
}

void sort_order(const struct layout *layout, struct order *order)
{
	struct rank *rank = order->ranks, *end = rank + layout->count;

	qsort_r(order->ranks, layout->count, sizeof(*rank), by_speed,
		(void *) layout);
	for (unsigned int merit = 0; rank < end; merit++)
		rank = mark_ties(layout, rank, end, merit);
	qsort_r(order->ranks, layout->count, sizeof(*rank), by_place,
		(void *) layout);
}
