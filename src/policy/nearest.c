/* SPDX-License-Identifier: BSD-2-Clause */
/* What "nearest" means: distance, and then speed. */
#include "base/array.h"
#include "policy/steps.h"

struct port *port_of(const struct layout *layout,
		     const struct nic_candidate *candidate)
{
	return &layout->ports[candidate->nic - layout->ports->nic];
}

bool port_is_in_network(const struct port *port)
{
	return port->drop_reason == DROP_NONE && port->presence != IGNORED;
}

bool port_is_assignable(const struct port *port)
{
	return port->drop_reason == DROP_NONE && port->presence == PRESENT;
}

bool is_as_fast(uint64_t mbps, uint64_t best)
{
	return mbps * 5 >= best * 4;
}

struct bar bar_of(const struct layout *layout, const struct nic_ranking *order,
		  port_test *among)
{
	struct bar bar = {.distance.kind = DISTANCE_KIND_COUNT};

	for (size_t i = 0; i < layout->count; i++) {
		const struct port *port = &layout->ports[i];
		int farther = distance_compare(order->candidates[i].distance,
					       bar.distance);

		if (among(port) &&
		    (farther < 0 || (!farther && port->mbps > bar.mbps)))
			bar = (struct bar){order->candidates[i].distance,
					   port->mbps};
	}
	return bar;
}

bool meets_bar(const struct layout *layout, const struct nic_ranking *order,
	       struct bar bar, size_t index)
{
	return !distance_compare(order->candidates[index].distance,
				 bar.distance) &&
	       is_as_fast(layout->ports[index].mbps, bar.mbps);
}

static int by_class(const struct nic_candidate *a,
		    const struct nic_candidate *b)
{
	if (a->drop_reason != b->drop_reason)
		return COMPARE(a->drop_reason, b->drop_reason);
	return distance_compare(a->distance, b->distance);
}

static bool is_own(const struct nic_candidate *candidate)
{
	return candidate->assigned_place;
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
	const struct nic_candidate *a = left, *b = right;

	/* As unsigned, one less than "not own" is the greatest. */
	if (a->assigned_place != b->assigned_place)
		return COMPARE(a->assigned_place - 1, b->assigned_place - 1);
	if (a->tier != b->tier)
		return COMPARE(a->tier, b->tier);
	if (a->turn != b->turn)
		return COMPARE(a->turn, b->turn);
	return COMPARE(port_of(layout, a)->position,
		       port_of(layout, b)->position);
}

/* Returns where the ties of the first rank end. */
static struct nic_candidate *mark_ties(const struct layout *layout,
				       struct nic_candidate *first,
				       const struct nic_candidate *end,
				       unsigned int tier)
{
	struct nic_candidate *after = first;

	for (; after < end && !by_class(first, after) &&
	       is_as_fast(port_of(layout, after)->mbps,
			  port_of(layout, first)->mbps);
	     after++)
		port_of(layout, after)->phys_port->mark = 0;
	for (struct nic_candidate *candidate = first; candidate < after;
	     candidate++) {
		candidate->tier = tier;
		candidate->turn = (unsigned int) port_of(layout, candidate)
					  ->phys_port->mark++;
	}
	return after;
}

void sort_ranking(const struct layout *layout, struct nic_ranking *order)
{
	struct nic_candidate *candidate = order->candidates,
			     *end = candidate + layout->count;

	qsort_r(order->candidates, layout->count, sizeof(*candidate), by_speed,
		(void *) layout);
	for (unsigned int tier = 0; candidate < end; tier++)
		candidate = mark_ties(layout, candidate, end, tier);
	qsort_r(order->candidates, layout->count, sizeof(*candidate), by_place,
		(void *) layout);
}
