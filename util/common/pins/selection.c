/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/pins/stacks.h"
#include "read/job/tasks.h"

static void add_nic(struct nic_list *list, const struct nic *nic)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->nics[i] == nic)
			return;
	if (list->count < NIC_LIST_MAX)
		list->nics[list->count++] = nic;
}

struct nic_list nics_of_node(const struct plan *plan, size_t depth)
{
	const struct machine *machine = plan->input.machine;
	struct nic_list list = {0};

	for (size_t n = 0; n < machine->gpu_count; n++) {
		const struct nic_ranking *ranking = &plan->rankings[n];

		if (ranking->in_other_pod)
			continue;
		for (size_t i = 0; i < ranking->assigned_count && i < depth;
		     i++)
			add_nic(&list, ranking->candidates[i].nic);
	}
	if (list.count)
		return list;

	/* Without GPUs, the machine's order is the one that all ranks share. */
	for (size_t i = 0; i < machine->nic_count; i++)
		if (plan->verdicts[i].handed_out)
			add_nic(&list, &machine->nics[i]);
	return list;
}

static bool add_ranking(struct selection *selection,
			const struct nic_ranking *ranking)
{
	size_t limit = selection->plan->input.config->limit;
	size_t count = ranking_count_kept(selection->plan, ranking,
					  limit ? limit : LIMIT_ASSIGNED);

	for (size_t i = 0; i < count; i++)
		add_nic(&selection->task, ranking->candidates[i].nic);
	if (count)
		add_nic(&selection->firsts, ranking->candidates[0].nic);
	return count;
}

/* The variable gpu:rank is a site's default, but the option is meant. */
static bool may_start_workers(const struct plan *plan,
			      const struct options *options)
{
	return plan->target.kind == TARGET_GPU_RANK &&
	       task_may_start_workers(plan->input.process->gpu_count) &&
	       !(span_of(options->settings[SETTING_DEVICE]).len &&
		 task_is_launched());
}

bool selection_make(struct selection *selection, const struct plan *plan,
		    struct invocation *invocation, struct pin_request request)
{
	const struct process *process = plan->input.process;

	*selection = (struct selection){
		.plan = plan,
		.request = request,
		.node = nics_of_node(plan, SIZE_MAX),
		.is_for_one_rank =
			!request.gpu_is_unknown &&
			!may_start_workers(plan, &invocation->options),
	};
	if (selection->is_for_one_rank)
		return add_ranking(selection, plan->chosen);

	if (request.gpu_is_unknown || !process->gpu_count) {
		selection->task = selection->firsts = selection->node;
		return true;
	}
	for (size_t i = 0; i < process->gpu_count; i++) {
		const struct nic_ranking *ranking =
			plan_ranking_of(plan, process->gpus[i]);

		if (ranking)
			log_reports(&invocation->logger, &ranking->reports);
		if (!ranking || !add_ranking(selection, ranking))
			return false;
	}
	return true;
}
