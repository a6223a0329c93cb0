/* SPDX-License-Identifier: BSD-2-Clause */
/* Sharing out the places after the own NICs, which a limit above 1 keeps. */
#include <string.h>

#include "policy/auto/auto.h"

/* No rank uses more NICs, and each place costs a pass over all of them. */
#define SPREAD_PLACES 32

/* Counting on from the first NIC, so that the ranks' picks form a ring. */
static size_t steps_from(const struct layout *layout, const struct port *first,
			 const struct port *port)
{
	return (port->position + layout->count - first->position) %
	       layout->count;
}

/* A wire's mark is how often the order has it already. */
static bool is_better(const struct layout *layout, const struct port *first,
		      const struct port *a, const struct port *b)
{
	if (a->wire->mark != b->wire->mark)
		return a->wire->mark < b->wire->mark;

	/* A port that no GPU owns may well be a storage port. */
	if (!a->load != !b->load)
		return a->load;
	if (a->wire->wire_load != b->wire->wire_load)
		return a->wire->wire_load < b->wire->wire_load;
	return steps_from(layout, first, a) < steps_from(layout, first, b);
}

static void fill_place(const struct layout *layout, struct rank *ranks,
		       size_t place)
{
	const struct port *first = port_of(layout, ranks);
	size_t best = place;
	struct rank picked;

	for (size_t i = 0; i < place; i++)
		port_of(layout, &ranks[i])->wire->mark++;
	for (size_t i = place + 1;
	     i < layout->count && ranks[i].merit == ranks[place].merit; i++)
		if (is_better(layout, first, port_of(layout, &ranks[i]),
			      port_of(layout, &ranks[best])))
			best = i;
	for (size_t i = 0; i < place; i++)
		port_of(layout, &ranks[i])->wire->mark = 0;

	picked = ranks[best];
	memmove(&ranks[place + 1], &ranks[place],
		(best - place) * sizeof(picked));
	ranks[place] = picked;
}

static void fill_places(const struct layout *layout, size_t place)
{
	const struct plan *plan = layout->plan;

	for (size_t n = 0; n < layout->gpu_count; n++)
		if (place < plan->orders[n].own &&
		    !plan->orders[n].in_other_pod)
			port_of(layout, &plan->orders[n].ranks[place])
				->wire->wire_load++;

	for (size_t n = 0; n < plan->count; n++) {
		struct order *order = &plan->orders[n];

		if (place < order->own ||
		    order->ranks[place].standing != STANDING_CANDIDATE)
			continue;
		fill_place(layout, order->ranks, place);
		if (n < layout->gpu_count && !order->in_other_pod)
			port_of(layout, &order->ranks[place])
				->wire->wire_load++;
	}
}

void spread_later_places(const struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++)
		layout->ports[i].wire_load = layout->ports[i].mark = 0;
	for (size_t place = 0; place < layout->count && place < SPREAD_PLACES;
	     place++)
		fill_places(layout, place);
}
