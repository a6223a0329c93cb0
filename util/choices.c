/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "choices.h"
#include "policy/policy.h"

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
	struct choices_plan *plan = &choices->plans[index];

	/* What local rank 0 would get if it were bound to the row. */
	plan->process = *input.process;
	if (!input.machine->gpu_count) {
		plan->process.binding = input.machine->numas[index].cpus;
		plan->process.local_rank = 0;
		input.target = &cpus;
	}
	input.process = &plan->process;
	input.policy = choices->policy;
	unless_short(plan_make(&plan->whole, input));
	unless_short(
		plan_make_for_libfabric(&plan->for_libfabric, &plan->whole));
	if (choices->policy_works)
		say_reports(&invocation->voice, &plan->whole.reports);
}

static void make_row(struct choices *choices, size_t index)
{
	const struct machine *machine = choices->machine;
	const struct choices_plan *plan =
		&choices->plans[machine->gpu_count ? 0 : index];
	size_t order = machine->gpu_count ? index : 0;
	struct choice *row = &choices->rows[index];

	if (machine->gpu_count) {
		row->gpu = &machine->gpus[index];
		row->number = number_of(&plan->process, row->gpu->addr);
		row->numa = machine_place(machine, row->gpu->addr)->numa;
	} else {
		row->number = UNKNOWN;
		row->numa = machine->numas[index].id;
	}
	row->order = &plan->whole.orders[order];
	if (choices->policy_works && !row->order->in_other_pod)
		row->own = row->order->own;
	if (row->own && plan->for_libfabric.orders)
		row->for_libfabric = &plan->for_libfabric.orders[order];

	need_memory(ARRAY_NEW(row->ranks, machine->nic_count));
	for (size_t i = 0; i < machine->nic_count; i++)
		row->ranks[row->order->ranks[i].nic - machine->nics] =
			&row->order->ranks[i];
}

static int by_natural_name(const void *a, const void *b)
{
	return strverscmp((*(const struct nic *const *) a)->name,
			  (*(const struct nic *const *) b)->name);
}

void choices_make(struct choices *choices, struct invocation *invocation)
{
	const struct machine *machine = &invocation->snapshot.machine;
	const struct policy *policy = invocation->snapshot.config.policy;

	*choices = (struct choices){
		.machine = machine,
		.policy = policy ? policy : policy_find("auto"),
		.policy_works = policy,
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
		say_reports(&invocation->voice,
			    &choices->rows[i].order->reports);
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
		free(choices->rows[i].ranks);
	free(choices->plans);
	free(choices->rows);
	free(choices->nics);
}

const struct nic *choice_first(const struct choice *row)
{
	return row->own ? row->order->ranks[0].nic : NULL;
}

const struct rank *choice_rank(const struct choices *choices,
			       const struct choice *row, const struct nic *nic)
{
	return row->ranks[nic - choices->machine->nics];
}

bool choice_owns(const struct choices *choices, const struct choice *row,
		 const struct nic *nic)
{
	return row->own && choice_rank(choices, row, nic)->own;
}

bool choices_use(const struct choices *choices, const struct nic *nic)
{
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		const struct rank *rank = choice_rank(choices, row, nic);

		if (row->own &&
		    (row->gpu ? rank->own > 0 :
				rank->standing == STANDING_CANDIDATE))
			return true;
	}
	return false;
}
