/* SPDX-License-Identifier: BSD-2-Clause */
/* Notes on how the machine is built: nobody on call can mend these. */
#include "check/check.h"
#include "policy/plan.h"

static void check_socket(struct findings *findings,
			 const struct machine *machine,
			 const struct choice *row)
{
	const struct nic_candidate *candidates = row->ranking->candidates;

	if (machine_place(machine, row->gpu->addr)->package == UNKNOWN ||
	    machine_place(machine, candidates->nic->addr)->package == UNKNOWN)
		return;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (candidates[i].distance.kind != DISTANCE_SYSTEM &&
		    (candidates[i].drop_reason == DROP_NONE ||
		     candidates[i].drop_reason == DROP_UNLISTED))
			return;
	if (machine_has_hidden_nic(machine))
		add_finding(
			findings->notes, FINDING_NO_NIC_ON_SOCKET,
			"ask the scheduler for a GPU and a NIC of one socket",
			"this container was given no NIC on the socket of GPU "
			"%s",
			pci_text(row->gpu->addr).text);
	else
		add_finding(
			findings->notes, FINDING_NO_NIC_ON_SOCKET,
			"prefer other GPUs for jobs that lean on the network",
			"GPU %s has no fast, working NIC of the job's network "
			"on its socket",
			pci_text(row->gpu->addr).text);
}

/* No bridge leads to any GPU or NIC, and there are NICs to choose from. */
static void check_flat_tree(struct findings *findings,
			    const struct machine *machine)
{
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
	if (flat && usable > 1)
		add_finding(findings->notes, FINDING_FLAT_VM,
			    "name the cloud's topology file for this machine "
			    "type in NCCL_TOPO_FILE or "
			    "FI_VERBS_NIC_AFFINITY_TOPOLOGY",
			    "the PCI tree is flat, as in a VM, and no topology "
			    "file says which NIC is near which GPU");
}

void check_layout(struct findings *findings, const struct choices *choices)
{
	for (size_t i = 0; i < choices->count; i++)
		if (row_is_ours(choices, &choices->rows[i]))
			check_socket(findings, choices->machine,
				     &choices->rows[i]);

	/* A map needs no tree. */
	if (choices->policy != POLICY_MANUAL)
		check_flat_tree(findings, choices->machine);
}
