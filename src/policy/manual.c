/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy: the NICs on a device's line of the map are assigned to it.
 */
#include <string.h>

#include "base/array.h"
#include "policy/steps.h"

static void assign(struct nic_ranking *ranking, struct nic_candidate *candidate)
{
	candidate->drop_reason = DROP_NONE;
	candidate->assigned_place = (unsigned int) ++ranking->assigned_count;
}

static void follow_row(const struct plan *plan, struct nic_ranking *ranking,
		       const struct map_row *row)
{
	const struct machine *machine = plan->input.machine;
	bool all_known = map_row_check_nics(&plan->input.config->map, machine,
					    row, &ranking->reports);

	ranking->map_line = row->number;
	for (size_t i = 0; i < row->nic_count; i++) {
		const struct nic *nic = NULL;

		while ((nic = machine_match_nic(machine, row->nics[i], nic))) {
			struct nic_candidate *candidate =
				&ranking->candidates[nic - machine->nics];

			if (candidate->drop_reason == DROP_UNLISTED)
				assign(ranking, candidate);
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
			   plan->input.config->map.path, row->number);
}

/* Tasks that each see one GPU all call it gpu:0. */
static void check_numbering(const struct plan *plan,
			    struct nic_ranking *ranking,
			    const struct map_row *row)
{
	const struct machine *machine = plan->input.machine;

	if (row->device.kind == TARGET_GPU_NUMBER &&
	    plan->input.process->gpu_count < machine->gpu_count &&
	    machine_gpu(machine, ranking->addr) !=
		    &machine->gpus[(size_t) row->device.number %
				   machine->gpu_count])
		report_add(
			&ranking->reports, REPORT_BAD_SETTING,
			"name the GPUs by PCI address, as fi_affinity map does",
			"%s:%u: the map counts more GPUs than this process "
			"sees, whose own GPU %d is %s",
			plan->input.config->map.path, row->number,
			row->device.number, pci_text(ranking->addr).text);
}

static void follow_map(const struct plan *plan, struct nic_ranking *ranking,
		       const struct map_rows *rows)
{
	const struct map_row *row = rows->items, *end = row + rows->count;

	while (row < end && row->device.addr != ranking->addr)
		row++;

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
	} else if (row == end) {
		report_add(&ranking->reports, REPORT_BAD_SETTING,
			   "add one, or start from what fi_affinity map prints",
			   "map %s has no line for %s",
			   plan->input.config->map.path,
			   pci_text(ranking->addr).text);
	} else if (row->nic_count) {
		follow_row(plan, ranking, row);
		if (rows->has_absent_number)
			check_numbering(plan, ranking, row);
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
				assign(ranking, &ranking->candidates[i]);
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
	struct map_rows rows;
	int ret = map_rows_read(&rows, &plan->input.config->map,
				plan->input.machine, plan->input.process,
				&plan->reports);

	for (size_t n = 0; !ret && n < plan->count; n++)
		follow_map(plan, &plan->rankings[n], &rows);
	map_rows_free(&rows);
	if (ret)
		return ret;

	borrow_addressed_nics(plan);
	for (size_t n = 0; n < plan->count; n++)
		qsort(plan->rankings[n].candidates,
		      plan->input.machine->nic_count,
		      sizeof(struct nic_candidate), by_line);
	return 0;
}

void map_check(const struct plan_input *input, struct reports *reports)
{
	const struct map *map = &input->config->map;
	struct map_rows rows;

	if (map_rows_read(&rows, map, input->machine, input->process, NULL))
		reports->incomplete = true;
	for (size_t i = 0; i < rows.count && reports->count < MAP_MAX_REPORTS;
	     i++) {
		struct map_row *row = &rows.items[i];

		target_resolve(
			input->machine, input->process, &row->device,
			sentence("%.240s:%u", map->path, row->number).text,
			reports);
		map_row_check_nics(map, input->machine, row, reports);
	}
	map_rows_free(&rows);
}
