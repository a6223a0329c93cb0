/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/choices.h"

static int number_of(const struct process *process, pci_addr_t addr)
{
	for (size_t i = 0; i < process->gpu_count; i++)
		if (process->gpus[i] == addr)
			return (int) i;
	return UNKNOWN;
}

static void make_plan(struct choices *choices, struct invocation *invocation,
		      size_t index)
{
	static const struct target cpus = {.kind = TARGET_CPU,
					   .addr = PCI_NONE};
	struct plan_input input = snapshot_input(&invocation->snapshot);
	struct plans *plan = &choices->plans[index];

	/* What local rank 0 would get if it were bound to the row. */
	plan->process = *input.process;
	if (!input.machine->gpu_count) {
		plan->process.binding = input.machine->numas[index].cpus;
		plan->process.local_rank = 0;
		input.target = &cpus;
	}
	input.process = &plan->process;
	input.policy = choices->policy;
	need_resources(plan_make(&plan->whole, input));
	need_resources(
		plan_make_for_libfabric(&plan->for_libfabric, &plan->whole));
	if (choices->policy_works)
		log_reports(&invocation->logger, &plan->whole.reports);
}

static void make_row(struct choices *choices, size_t index)
{
	const struct machine *machine = choices->machine;
	const struct plans *plan =
		&choices->plans[machine->gpu_count ? 0 : index];
	size_t ranking = machine->gpu_count ? index : 0;
	struct choice *row = &choices->rows[index];

	if (machine->gpu_count) {
		row->gpu = &machine->gpus[index];
		row->number = number_of(&plan->process, row->gpu->addr);
		row->numa = machine_place(machine, row->gpu->addr)->numa;
	} else {
		row->number = UNKNOWN;
		row->numa = machine->numas[index].id;
	}
	row->machine = machine;
	row->ranking = &plan->whole.rankings[ranking];
	if (choices->policy_works && !row->ranking->in_other_pod)
		row->assigned_count = row->ranking->assigned_count;
	if (row->assigned_count && plan->for_libfabric.rankings)
		row->for_libfabric = &plan->for_libfabric.rankings[ranking];

	need_memory(ARRAY_NEW(row->candidates, machine->nic_count));
	for (size_t i = 0; i < machine->nic_count; i++)
		row->candidates[row->ranking->candidates[i].nic -
				machine->nics] = &row->ranking->candidates[i];
}

static int by_natural_name(const void *a, const void *b)
{
	return strverscmp((*(const struct nic *const *) a)->name,
			  (*(const struct nic *const *) b)->name);
}

void choices_make(struct choices *choices, struct invocation *invocation)
{
	const struct machine *machine = &invocation->snapshot.machine;
	enum policy policy = invocation->snapshot.config.policy;

	*choices = (struct choices){
		.machine = machine,
		.policy = policy != POLICY_INVALID ? policy : POLICY_AUTO,
		.policy_works = policy != POLICY_INVALID,
		.count = machine->gpu_count ? machine->gpu_count :
					      machine->numa_count,
		.plan_count = machine->gpu_count ? 1 : machine->numa_count,
	};
	need_memory(ARRAY_NEW(choices->plans, choices->plan_count));
	need_memory(ARRAY_NEW(choices->rows, choices->count));
	need_memory(ARRAY_NEW(choices->nics, machine->nic_count));

	for (size_t i = 0; i < choices->plan_count; i++)
		make_plan(choices, invocation, i);
	for (size_t i = 0; i < choices->count; i++) {
		make_row(choices, i);
		log_reports(&invocation->logger,
			    &choices->rows[i].ranking->reports);
	}
	for (size_t i = 0; i < machine->nic_count; i++)
		choices->nics[i] = &machine->nics[i];
	qsort(choices->nics, machine->nic_count, sizeof(*choices->nics),
	      by_natural_name);
}

void choices_free(struct choices *choices)
{
	for (size_t i = 0; i < choices->plan_count; i++) {
		plan_free(&choices->plans[i].whole);
		plan_free(&choices->plans[i].for_libfabric);
	}
	for (size_t i = 0; i < choices->count; i++)
		free(choices->rows[i].candidates);
	free(choices->plans);
	free(choices->rows);
	free(choices->nics);
}

const struct nic *choice_first(const struct choice *row)
{
	return row->assigned_count ? row->ranking->candidates[0].nic : NULL;
}

const struct nic_candidate *choice_candidate(const struct choice *row,
					     const struct nic *nic)
{
	return row->candidates[nic - row->machine->nics];
}

bool choice_has(const struct choice *row, const struct nic *nic)
{
	return row->assigned_count &&
	       choice_candidate(row, nic)->assigned_place;
}

bool choices_use(const struct choices *choices, const struct nic *nic)
{
	for_each_row(row, choices)
		if (row->gpu ?
			    choice_has(row, nic) :
			    row->assigned_count &&
				    choice_candidate(row, nic)->drop_reason ==
					    DROP_NONE)
			return true;
	return false;
}
