/* SPDX-License-Identifier: BSD-2-Clause */
/* A manual map, held against what auto would choose. */
#include "check/check.h"

#define REMEDY "correct the map; fi_affinity map prints what auto would choose"

void check_crowding(struct audit *audit)
{
	const struct plan *best = &audit->automatic;
	size_t fair = 1;

	if (audit->choices.policy != POLICY_MANUAL)
		return;
	for (size_t i = 0; i < audit->machine->gpu_count; i++) {
		size_t count =
			count_gpus_on(best, best->rankings[i].candidates->nic);

		fair = count > fair ? count : fair;
	}
	for_each_row(row, &audit->choices) {
		const struct nic *nic = choice_first(row);
		size_t count =
			nic ? count_gpus_on(&audit->choices.plans->whole, nic) :
			      0;

		if (count > fair)
			add_finding(audit, false, REMEDY,
				    "%zu GPUs share %s, where no more than %zu "
				    "need to",
				    count, nic->name, fair);
	}
}

void check_map_sockets(struct audit *audit)
{
	struct names gpus = {0};

	for (size_t i = 0; i < audit->machine->gpu_count; i++) {
		const struct choice *row = &audit->choices.rows[i];

		if (row_is_ours(audit, row) &&
		    row->ranking->candidates->distance.kind ==
			    DISTANCE_SYSTEM &&
		    audit->automatic.rankings[i].candidates->distance.kind <
			    DISTANCE_SYSTEM)
			names_add(&gpus, pci_text(row->gpu->addr).text);
	}
	if (gpus.count)
		add_finding(audit, false, REMEDY,
			    "the map sends GPU %s to a NIC on another socket",
			    gpus.text);
}
