/* SPDX-License-Identifier: BSD-2-Clause */
/* Notes on how the machine is built. */
#include "check/check.h"

/* By the card, since a GPU that lost its NIC may take another's idle port. */
static struct names gpus_on_card(const struct audit *audit,
				 const struct nic *nic)
{
	const struct choices *choices = &audit->choices;
	struct names gpus = {0};

	for_each_row(row, choices)
		if (row_is_ours(audit, row) &&
		    nics_share_card(choice_first(row), nic))
			names_add(&gpus, pci_text(row->gpu->addr).text);
	return gpus;
}

/* A card that has left the bus leaves no other trace. */
void check_sharing(struct audit *audit)
{
	const struct choices *choices = &audit->choices;
	const struct nic *busiest = NULL;
	struct names most = {0};
	size_t fewest = SIZE_MAX;

	for_each_row(row, choices) {
		struct names gpus;

		if (!row_is_ours(audit, row))
			continue;
		gpus = gpus_on_card(audit, choice_first(row));
		if (gpus.count < fewest)
			fewest = gpus.count;
		if (gpus.count > most.count) {
			most = gpus;
			busiest = choice_first(row);
		}
	}
	if (busiest && most.count > fewest && choices->policy != POLICY_MANUAL)
		add_finding(audit, false,
			    "see whether a card is down or missing; check "
			    "--expect holds the node against a good one",
			    "GPUs %s share the card of %s, where another card "
			    "serves only %zu",
			    most.text, busiest->name, fewest);
}

static bool lacks_nic_on_socket(const struct machine *machine,
				const struct choice *row)
{
	const struct nic_candidate *candidates = row->ranking->candidates;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (candidates[i].distance.kind != DISTANCE_SYSTEM &&
		    (candidates[i].drop_reason == DROP_NONE ||
		     candidates[i].drop_reason == DROP_UNLISTED))
			return false;
	return machine_place(machine, row->gpu->addr)->package != UNKNOWN &&
	       machine_place(machine, candidates->nic->addr)->package !=
		       UNKNOWN;
}

void check_sockets(struct audit *audit)
{
	const struct choices *choices = &audit->choices;
	struct names gpus = {0};

	for_each_row(row, choices)
		if (row_is_ours(audit, row) &&
		    lacks_nic_on_socket(audit->machine, row))
			names_add(&gpus, pci_text(row->gpu->addr).text);
	if (gpus.count && machine_has_hidden_nic(audit->machine))
		add_finding(
			audit, false,
			"ask the scheduler for a GPU and a NIC of one socket",
			"this container was given no NIC on the socket of GPU "
			"%s",
			gpus.text);
	else if (gpus.count)
		add_finding(
			audit, false,
			"prefer other GPUs for jobs that lean on the network",
			"the job's network has no fast, working NIC on the "
			"socket of GPU %s",
			gpus.text);
}

/* No bridge leads to any GPU or NIC, and there are NICs to choose from. */
void check_flat_tree(struct audit *audit)
{
	const struct machine *machine = audit->machine;
	bool flat = machine->gpu_count && !machine->placed_by_file;
	size_t usable = 0;

	for (size_t i = 0; i < machine->gpu_count; i++)
		flat &= machine_place(machine, machine->gpus[i].addr)->depth <=
			1;
	for (size_t i = 0; i < machine->nic_count; i++) {
		flat &= machine_place(machine, machine->nics[i].addr)->depth <=
			1;
		usable += nic_is_usable(&machine->nics[i]);
	}

	/* A map needs no tree. */
	if (flat && usable > 1 && audit->choices.policy != POLICY_MANUAL)
		add_finding(audit, false,
			    sentence("name the cloud's topology file for this "
				     "machine type in NCCL_TOPO_FILE or %s",
				     variable_of(audit, SETTING_TOPOLOGY).text)
				    .text,
			    "the PCI tree is flat, as in a VM, and no topology "
			    "file says which NIC is near which GPU");
}

void check_layout_is_known(struct audit *audit)
{
	add_reports(audit, REPORT_UNKNOWN_LAYOUT);
}
