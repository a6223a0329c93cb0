/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/pins/selection.h"
#include "read/job/tasks.h"

static void add_nic(struct nic_list *list, const struct nic *nic)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->nics[i] == nic)
			return;
	*(const struct nic **) need_memory(
		array_push(&list->nics, &list->count, sizeof(void *))) = nic;
}

/* Each rank orders them for its own CPUs, so this takes the machine's order. */
static void add_candidates(struct nic_list *list, const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	bool *wanted;

	need_memory(ARRAY_NEW(wanted, machine->nic_count));
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic_candidate *candidate =
			&plan->chosen->candidates[i];

		wanted[candidate->nic - machine->nics] =
			candidate->assigned_place ||
			candidate->drop_reason == DROP_NONE;
	}
	for (size_t i = 0; i < machine->nic_count; i++)
		if (wanted[i])
			add_nic(list, &machine->nics[i]);
	free(wanted);
}

struct nic_list nics_of_node(const struct plan *plan, size_t depth)
{
	struct nic_list list = {0};

	for (size_t n = 0; n < plan->input.machine->gpu_count; n++) {
		const struct nic_ranking *ranking = &plan->rankings[n];

		if (ranking->in_other_pod)
			continue;
		for (size_t i = 0; i < ranking->assigned_count && i < depth;
		     i++)
			add_nic(&list, ranking->candidates[i].nic);
	}
	if (!list.count)
		add_candidates(&list, plan);
	return list;
}

static bool select_for(struct selection *selection,
		       const struct nic_ranking *ranking)
{
	size_t limit = selection->plan->input.config->limit;
	size_t count = ranking_count_kept(selection->plan, ranking,
					  limit ? limit : LIMIT_ASSIGNED);

	if (!count)
		return false;
	if (!selection->task.count)
		selection->first = ranking->candidates[0].nic;
	else if (selection->first != ranking->candidates[0].nic)
		selection->first = NULL;
	for (size_t i = 0; i < count; i++)
		add_nic(&selection->task, ranking->candidates[i].nic);
	return true;
}

static bool select_for_workers(struct selection *selection,
			       struct logger *logger)
{
	const struct process *process = selection->plan->input.process;

	if (!process->gpu_count) {
		selection->task = nics_of_node(selection->plan, SIZE_MAX);
		if (selection->task.count == 1)
			selection->first = selection->task.nics[0];
	}
	for (size_t i = 0; i < process->gpu_count; i++) {
		const struct nic_ranking *ranking =
			plan_ranking_of(selection->plan, process->gpus[i]);

		if (ranking)
			log_reports(logger, &ranking->reports);
		if (!ranking || !select_for(selection, ranking))
			return false;
	}
	return true;
}

bool selection_make(struct selection *selection, const struct plan *plan,
		    struct invocation *invocation)
{
	/* The variable is a site's default; the option is for this job. */
	bool asks_for_own =
		span_of(invocation->options.settings[SETTING_DEVICE]).len &&
		task_is_launched();

	*selection = (struct selection){
		.plan = plan,
		.node = nics_of_node(plan, SIZE_MAX),
		.may_start_workers =
			plan->target.kind == TARGET_GPU_RANK &&
			task_may_start_workers(plan->input.process->gpu_count),
	};
	selection->for_workers = selection->may_start_workers && !asks_for_own;
	return selection->for_workers ?
		       select_for_workers(selection, &invocation->logger) :
		       select_for(selection, plan->chosen);
}

void selection_free(struct selection *selection)
{
	free(selection->task.nics);
	free(selection->node.nics);
}
