/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy: the NICs on a device's line of the map are its own. */
#include <string.h>

#include "base/array.h"
#include "policy/map_lines.h"
#include "policy/policy.h"

static void make_own(struct order *order, struct rank *rank)
{
	rank->standing = STANDING_CANDIDATE;
	rank->own = (unsigned int) ++order->own;
}

static void follow_line(const struct plan *plan, struct order *order,
			const struct map_line *line)
{
	const struct machine *machine = plan->input.machine;
	const struct map *map = &plan->input.config->map;
	bool all_known =
		map_line_check_nics(map, line, machine, &order->reports);
	struct span rest = line->nics, name;

	order->map_line = line->number;
	while (map_next_field(&rest, &name)) {
		const struct nic *nic = NULL;

		while ((nic = machine_match_nic(machine, name, nic))) {
			struct rank *rank = &order->ranks[nic - machine->nics];

			if (rank->standing == STANDING_UNLISTED)
				make_own(order, rank);
			else if (rank->standing == STANDING_OTHER_ADDRESS)
				order->pick = PICK_FOR_ADDRESS;
		}
	}

	if (order->own)
		order->pick = PICK_TO_SPREAD;
	else if (all_known && order->pick != PICK_FOR_ADDRESS)
		report_add(&order->reports, REPORT_BAD_SETTING, "add another",
			   "%s:%u: every NIC on this line is down, excluded or "
			   "withheld from this process",
			   map->path, line->number);
}

static void follow_map(const struct plan *plan, struct order *order,
		       const struct map_lines *lines)
{
	const struct map_line *line = map_lines_find(lines, order->addr);

	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		if (order->ranks[i].standing == STANDING_CANDIDATE)
			order->ranks[i].standing = STANDING_UNLISTED;

	if (order->addr == PCI_NONE) {
		/* A site sets gpu:rank for jobs without GPUs too. */
		if (plan->target.kind == TARGET_CPU)
			report_add(&order->reports, REPORT_BAD_SETTING,
				   "use the auto policy",
				   "a map names devices, so the manual policy "
				   "has no NIC for the target cpu");
	} else if (!line) {
		report_add(&order->reports, REPORT_BAD_SETTING,
			   "add one, or start from what fi_affinity map prints",
			   "map %s has no line for %s",
			   plan->input.config->map.path,
			   pci_text(order->addr).text);
	} else if (line->nics.len) {
		follow_line(plan, order, line);
	}
}

/*
 * Where none of a line's NICs has an address, the next line's first NIC stands
 * in: the map's NICs are all that is known of the job's network.
 */
static void borrow_addressed_nics(struct plan *plan)
{
	size_t lender = 0;

	for (size_t n = 0; n < plan->count; n++) {
		struct order *order = &plan->orders[n];
		const struct order *from = NULL;

		if (order->pick != PICK_FOR_ADDRESS)
			continue;
		for (size_t tries = 0; !from && tries < plan->count; tries++) {
			from = &plan->orders[lender++ % plan->count];
			if (!from->own || from->pick == PICK_FOR_ADDRESS)
				from = NULL;
		}
		for (size_t i = 0; from && i < plan->input.machine->nic_count;
		     i++)
			if (from->ranks[i].own == 1)
				make_own(order, &order->ranks[i]);
	}
}

/* The rest go by name alone, so that no product needs the PCI tree to agree. */
static int by_line(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->standing != b->standing)
		return COMPARE(a->standing, b->standing);
	if (a->own != b->own)
		return COMPARE(a->own, b->own);
	return strverscmp(a->nic->name, b->nic->name);
}

int manual_plan(struct plan *plan)
{
	struct map_lines lines;
	int ret = map_lines_resolve(&lines, &plan->input, &plan->reports);

	if (ret)
		return ret;
	for (size_t n = 0; n < plan->count; n++)
		follow_map(plan, &plan->orders[n], &lines);
	free(lines.items);

	borrow_addressed_nics(plan);
	for (size_t n = 0; n < plan->count; n++)
		qsort(plan->orders[n].ranks, plan->input.machine->nic_count,
		      sizeof(struct rank), by_line);
	return 0;
}
