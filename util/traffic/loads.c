/* SPDX-License-Identifier: BSD-2-Clause */
#include "traffic/traffic.h"

/* A subnet manager's queries and stray acknowledgements stay below these. */
#define LEAST_BUSY_SHARE 0.01
static const uint64_t least_busy_amount[UNIT_COUNT] = {
	[UNIT_BYTES] = 100000,
	[UNIT_PACKETS] = 100,
};

bool load_is_known(const struct load *load)
{
	return load->count.state <= COUNT_STOPPED;
}

uint64_t load_amount(const struct load *load)
{
	const uint64_t *amounts = load->count.amounts;

	return amounts[amounts[SENT] > amounts[RECEIVED] ? SENT : RECEIVED];
}

static void add_once(struct loads *loads, const struct count *counts,
		     const struct nic *nic)
{
	for (size_t i = 0; i < loads->count; i++)
		if (loads->items[i].nic == nic)
			return;
	APPEND(loads->items, loads->count) = (struct load){
		.nic = nic,
		.count = counts[nic - loads->choices->machine->nics]};
}

static void weigh(struct loads *loads)
{
	uint64_t most[UNIT_COUNT] = {0};

	for (size_t i = 0; i < loads->count; i++) {
		const struct load *load = &loads->items[i];

		if (load_amount(load) > most[load->count.unit])
			most[load->count.unit] = load_amount(load);
	}
	for (size_t i = 0; i < loads->count; i++) {
		struct load *load = &loads->items[i];
		enum unit unit = load->count.unit;

		if (load_amount(load) < least_busy_amount[unit])
			continue;
		load->share = (double) load_amount(load) / (double) most[unit];
		load->busy = load->share >= LEAST_BUSY_SHARE;
		loads->any_busy |= load->busy;
	}
}

/* A GPU that *_VISIBLE_DEVICES hides is not the job's, and may well rest. */
static bool should_be_busy(const struct choices *choices, const struct nic *nic)
{
	for_each_row(row, choices)
		if (row->number != UNKNOWN && choice_has(row, nic))
			return true;
	return false;
}

static bool phys_port_is_quiet(const struct loads *loads, const struct nic *nic)
{
	for (const struct load *load = loads->items;
	     load < loads->items + loads->count; load++)
		if (nics_share_phys_port(load->nic, nic) && load->busy)
			return false;
	return true;
}

static const struct nic *used_nic_on_phys_port(const struct choices *choices,
					       const struct nic *nic)
{
	for (size_t i = 0; i < choices->machine->nic_count; i++)
		if (nics_share_phys_port(choices->nics[i], nic) &&
		    choices_use(choices, choices->nics[i]))
			return choices->nics[i];
	return NULL;
}

static void judge(const struct loads *loads, struct load *load)
{
	const struct choices *choices = loads->choices;

	if (choices_use(choices, load->nic)) {
		if (loads->any_busy && load->count.state == COUNT_EXACT &&
		    should_be_busy(choices, load->nic) &&
		    phys_port_is_quiet(loads, load->nic))
			load->verdict = VERDICT_IDLE;
		return;
	}

	/* What an inaccessible NIC carries is another container's. */
	load->phys_port = used_nic_on_phys_port(choices, load->nic);
	if (load->busy && !load->phys_port && !load->nic->inaccessible)
		load->verdict = VERDICT_OUTSIDE;
}

struct loads loads_judge(const struct choices *choices,
			 const struct count *counts, double seconds)
{
	struct loads loads = {.choices = choices, .seconds = seconds};
	bool has_plan = false;

	for_each_row(row, choices) {
		has_plan |= row->assigned_count > 0;
		for (size_t i = 0; row->gpu && i < row->assigned_count; i++)
			add_once(&loads, counts,
				 row->ranking->candidates[i].nic);
	}
	for (size_t i = 0; i < choices->machine->nic_count; i++)
		add_once(&loads, counts, choices->nics[i]);

	weigh(&loads);
	for (size_t i = 0; has_plan && i < loads.count; i++)
		judge(&loads, &loads.items[i]);
	return loads;
}
