/* SPDX-License-Identifier: BSD-2-Clause */
/* Sharing out the places after the assigned NICs, which a limit above 1 keeps.
 */
#include <string.h>

#include "policy/steps.h"

/* No rank uses more NICs, and each place costs a pass over all of them. */
#define SPREAD_PLACES 32

/* Counting on from the first NIC, so that the ranks' picks form a ring. */
static size_t steps_from(const struct layout *layout, const struct port *first,
			 const struct port *port)
{
	return (port->position + layout->count - first->position) %
	       layout->count;
}

static bool is_better(const struct layout *layout, const struct port *first,
		      const struct port *a, const struct port *b)
{
	if (a->phys_port->phys_uses != b->phys_port->phys_uses)
		return a->phys_port->phys_uses < b->phys_port->phys_uses;

	/* A port that no GPU has may well be a storage port. */
	if (!a->load != !b->load)
		return a->load;
	if (a->phys_port->phys_load != b->phys_port->phys_load)
		return a->phys_port->phys_load < b->phys_port->phys_load;
	return steps_from(layout, first, a) < steps_from(layout, first, b);
}

static void fill_place(const struct layout *layout,
		       struct nic_candidate *candidates, size_t place)
{
	const struct port *first = port_of(layout, candidates);
	size_t best = place;
	struct nic_candidate picked;

	for (size_t i = 0; i < place; i++)
		port_of(layout, &candidates[i])->phys_port->phys_uses++;
	for (size_t i = place + 1;
	     i < layout->count && candidates[i].tier == candidates[place].tier;
	     i++)
		if (is_better(layout, first, port_of(layout, &candidates[i]),
			      port_of(layout, &candidates[best])))
			best = i;
	for (size_t i = 0; i < place; i++)
		port_of(layout, &candidates[i])->phys_port->phys_uses = 0;

	picked = candidates[best];
	memmove(&candidates[place + 1], &candidates[place],
		(best - place) * sizeof(picked));
	candidates[place] = picked;
}

static void fill_places(const struct layout *layout, size_t place)
{
	const struct plan *plan = layout->plan;

	for (size_t n = 0; n < layout->gpu_count; n++)
		if (place < plan->rankings[n].assigned_count &&
		    !plan->rankings[n].in_other_pod)
			port_of(layout, &plan->rankings[n].candidates[place])
				->phys_port->phys_load++;

	for (size_t n = 0; n < plan->count; n++) {
		struct nic_ranking *ranking = &plan->rankings[n];

		if (place < ranking->assigned_count ||
		    ranking->candidates[place].drop_reason != DROP_NONE)
			continue;
		fill_place(layout, ranking->candidates, place);
		if (n < layout->gpu_count && !ranking->in_other_pod)
			port_of(layout, &ranking->candidates[place])
				->phys_port->phys_load++;
	}
}

void spread_later_places(const struct layout *layout)
{
	for_each_port(port, layout)
		port->phys_load = 0;
	for (size_t place = 0; place < layout->count && place < SPREAD_PLACES;
	     place++)
		fill_places(layout, place);
}
