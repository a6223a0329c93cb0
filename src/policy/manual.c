/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy: the NICs on a device's line of the map are its own. */
#include <string.h>

#include "base/array.h"
#include "policy/steps.h"

static void make_own(struct nic_ranking *ranking,
		     struct nic_candidate *candidate)
{
	candidate->drop_reason = DROP_NONE;
	candidate->assigned_place = (unsigned int) ++ranking->assigned_count;
}

static void follow_line(const struct plan *plan, struct nic_ranking *ranking,
			const struct map_line *line)
{
	const struct machine *machine = plan->input.machine;
	const struct map *map = &plan->input.config->map;
	bool all_known =
		map_line_check_nics(map, line, machine, &ranking->reports);
	struct span rest = line->nics, name;

	ranking->map_line = line->number;
	while (map_next_field(&rest, &name)) {
		const struct nic *nic = NULL;

		while ((nic = machine_match_nic(machine, name, nic))) {
			struct nic_candidate *candidate =
				&ranking->candidates[nic - machine->nics];

			if (candidate->drop_reason == DROP_UNLISTED)
				make_own(ranking, candidate);
			else if (candidate->drop_reason == DROP_OTHER_ADDRESS)
				ranking->pick = PICK_FOR_ADDRESS;
		}
	}

	if (ranking->assigned_count)
		ranking->pick = PICK_TO_SPREAD;
	else if (all_known && ranking->pick != PICK_FOR_ADDRESS)
		report_add(&ranking->reports, REPORT_BAD_SETTING, "add another",
			   "%s:%u: every NIC on this line is down, excluded or "
			   "withheld from this process",
			   map->path, line->number);
}

static void follow_map(const struct plan *plan, struct nic_ranking *ranking,
		       const struct map_lines *lines)
{
	const struct map_line *line = map_lines_find(lines, ranking->addr);

	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		if (ranking->candidates[i].drop_reason == DROP_NONE)
			ranking->candidates[i].drop_reason = DROP_UNLISTED;

	if (ranking->addr == PCI_NONE) {
		/* A site sets gpu:rank for jobs without GPUs too. */
		if (plan->target.kind == TARGET_CPU)
			report_add(&ranking->reports, REPORT_BAD_SETTING,
				   "use the auto policy",
				   "a map names devices, so the manual policy "
				   "has no NIC for the target cpu");
	} else if (!line) {
		report_add(&ranking->reports, REPORT_BAD_SETTING,
			   "add one, or start from what fi_affinity map prints",
			   "map %s has no line for %s",
			   plan->input.config->map.path,
			   pci_text(ranking->addr).text);
	} else if (line->nics.len) {
		follow_line(plan, ranking, line);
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
		struct nic_ranking *ranking = &plan->rankings[n];
		const struct nic_ranking *from = NULL;

		if (ranking->pick != PICK_FOR_ADDRESS)
			continue;
		for (size_t tries = 0; !from && tries < plan->count; tries++) {
			from = &plan->rankings[lender++ % plan->count];
			if (!from->assigned_count ||
			    from->pick == PICK_FOR_ADDRESS)
				from = NULL;
		}
		for (size_t i = 0; from && i < plan->input.machine->nic_count;
		     i++)
			if (from->candidates[i].assigned_place == 1)
				make_own(ranking, &ranking->candidates[i]);
	}
}

/* The rest go by name alone, so that no product needs the PCI tree to agree. */
static int by_line(const void *left, const void *right)
{
	const struct nic_candidate *a = left, *b = right;

	if (a->drop_reason != b->drop_reason)
		return COMPARE(a->drop_reason, b->drop_reason);
	if (a->assigned_place != b->assigned_place)
		return COMPARE(a->assigned_place, b->assigned_place);
	return strverscmp(a->nic->name, b->nic->name);
}

int manual_plan(struct plan *plan)
{
	struct map_lines lines;
	int ret = map_lines_resolve(&lines, &plan->input, &plan->reports);

	if (ret)
		return ret;
	for (size_t n = 0; n < plan->count; n++)
		follow_map(plan, &plan->rankings[n], &lines);
	free(lines.items);

	borrow_addressed_nics(plan);
	for (size_t n = 0; n < plan->count; n++)
		qsort(plan->rankings[n].candidates,
		      plan->input.machine->nic_count,
		      sizeof(struct nic_candidate), by_line);
	return 0;
}
