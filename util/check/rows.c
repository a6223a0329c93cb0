/* SPDX-License-Identifier: BSD-2-Clause */
/* The checks of a plan, and what several of them ask of its rows. */
#include "check/check.h"

/* A container is given some NICs, and only for its own GPUs. */
bool row_is_ours(const struct choices *choices, const struct choice *row)
{
	return row->gpu && row->assigned_count &&
	       (row->number != UNKNOWN ||
		!machine_has_hidden_nic(choices->machine));
}

bool *flag_assigned_nics(const struct choices *choices)
{
	const struct machine *machine = choices->machine;
	bool *own;

	need_memory(ARRAY_NEW(own, machine->nic_count));
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++)
		if (!row->gpu || row_is_ours(choices, row))
			for (size_t i = 0; i < row->assigned_count; i++)
				own[row->ranking->candidates[i].nic -
				    machine->nics] = true;
	return own;
}

size_t count_rows_on(const struct choices *choices, const struct nic *nic)
{
	size_t count = 0;

	for (size_t i = 0; i < choices->count; i++)
		count += choices->rows[i].assigned_count &&
			 nics_share_phys_port(choice_first(&choices->rows[i]),
					      nic);
	return count;
}

void check_choices(struct findings *findings, const struct choices *choices)
{
	check_nics(findings, choices);
	check_speeds(findings, choices);
	check_links(findings, choices);
	check_network(findings, choices);
	check_layout(findings, choices);
	check_map(findings, choices);
}
