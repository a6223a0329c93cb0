/* SPDX-License-Identifier: BSD-2-Clause */
/* What "nearest" means: distance, and then speed. */
#include "base/array.h"
#include "policy/steps.h"

bool is_as_fast(uint64_t mbps, uint64_t best)
{
	return mbps * 5 >= best * 4;
}

struct threshold threshold_of(const struct layout *layout,
			      const struct nic_ranking *ranking,
			      port_test *among)
{
	struct threshold best = {.distance.kind = DISTANCE_KIND_COUNT};

	for_each_port(port, layout) {
		struct distance distance =
			ranking->candidates[port - layout->ports].distance;
		int farther = distance_compare(distance, best.distance);

		if ((farther < 0 || (!farther && port->mbps > best.mbps)) &&
		    among(port))
			best = (struct threshold){distance, port->mbps};
	}
	return best;
}

bool meets_threshold(const struct layout *layout,
		     const struct nic_ranking *ranking,
		     struct threshold threshold, const struct port *port)
{
	return !distance_compare(
		       ranking->candidates[port - layout->ports].distance,
		       threshold.distance) &&
	       is_as_fast(port->mbps, threshold.mbps);
}

/* Of two ports off the network, the one that passed more rules is more like it.
 */
static int by_class(const struct layout *layout, const struct nic_candidate *a,
		    const struct nic_candidate *b)
{
	size_t passed_a = port_of(layout, a)->rules_passed,
	       passed_b = port_of(layout, b)->rules_passed;

	if (a->drop_reason != b->drop_reason)
		return COMPARE(a->drop_reason, b->drop_reason);
	if (a->drop_reason == DROP_OFF_NETWORK && passed_a != passed_b)
		return COMPARE(passed_b, passed_a);
	return distance_compare(a->distance, b->distance);
}

static int by_speed(const void *left, const void *right, void *layout)
{
	const struct nic_candidate *a = left, *b = right;
	const struct port *port_a = port_of(layout, a),
			  *port_b = port_of(layout, b);
	int order = by_class(layout, a, b);

	if (order)
		return order;
	if (port_a->mbps != port_b->mbps)
		return COMPARE(port_b->mbps, port_a->mbps);
	if (!a->assigned_place != !b->assigned_place)
		return a->assigned_place ? -1 : 1;
	return COMPARE(port_a->position, port_b->position);
}

static int by_place(const void *left, const void *right, void *layout)
{
	const struct nic_candidate *a = left, *b = right;

	/* As unsigned, one less than "not assigned" is the greatest. */
	if (a->assigned_place != b->assigned_place)
		return COMPARE(a->assigned_place - 1, b->assigned_place - 1);
	if (a->tier != b->tier)
		return COMPARE(a->tier, b->tier);
	if (a->turn != b->turn)
		return COMPARE(a->turn, b->turn);
	return COMPARE(port_of(layout, a)->position,
		       port_of(layout, b)->position);
}

/* Returns where the first candidate's ties end. */
static struct nic_candidate *make_tier(const struct layout *layout,
				       struct nic_candidate *first,
				       const struct nic_candidate *end,
				       unsigned int tier)
{
	struct nic_candidate *tie = first;

	for (; tie < end && !by_class(layout, first, tie) &&
	       is_as_fast(port_of(layout, tie)->mbps,
			  port_of(layout, first)->mbps);
	     tie++) {
		tie->tier = tier;
		tie->turn = (unsigned int) port_of(layout, tie)
				    ->phys_port->phys_uses++;
	}
	for (; first < tie; first++)
		port_of(layout, first)->phys_port->phys_uses = 0;
	return tie;
}

void sort_ranking(const struct layout *layout, struct nic_ranking *ranking)
{
	struct nic_candidate *next = ranking->candidates,
			     *end = next + layout->count;

	qsort_r(next, layout->count, sizeof(*next), by_speed, (void *) layout);
	for (unsigned int tier = 0; next < end; tier++)
		next = make_tier(layout, next, end, tier);
	qsort_r(ranking->candidates, layout->count, sizeof(*next), by_place,
		(void *) layout);
}
