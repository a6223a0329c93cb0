/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "core/decision.h"

static bool mpi_keeps_stock_list(const struct snapshot *snapshot)
{
	const struct config *config = &snapshot->config;

	if (config->has_limit)
		return !config->limit;
	return snapshot->process.mpi_picks_nics ||
	       (config->target.kind == TARGET_GPU_RANK &&
		snapshot->process.mpi_rank == UNKNOWN);
}

/* Stock MPI would keep such a rank on its own socket, and it may use no GPU. */
static bool may_use_no_gpu(const struct plan_input *input, pci_addr_t gpu)
{
	const struct process *process = input->process;

	return input->policy == POLICY_AUTO && process->gpu_count > 1 &&
	       !process->has_gpu_runtime &&
	       process_is_bound_elsewhere(
		       input->machine, process,
		       machine_place(input->machine, gpu)->package);
}

/* MPI has a plan of its own only where its rank or its target differs. */
static int plan_for_mpi(struct decision *decision, struct snapshot *snapshot)
{
	struct plan_input input = snapshot_input(snapshot);
	struct target target = decision->plan.target;

	decision->mpi_process = snapshot->process;
	decision->mpi_process.local_rank = snapshot->process.mpi_rank;
	input.process = &decision->mpi_process;
	input.target = &target;

	if (target.kind == TARGET_GPU_RANK) {
		target_resolve(input.machine, input.process, &target, "", NULL);
		if (may_use_no_gpu(&input, target.addr))
			target.addr = PCI_NONE;
	}
	if (target.addr == decision->plan.target.addr &&
	    input.process->local_rank == snapshot->process.local_rank)
		return 0;

	decision->plans[CALLER_MPI] = &decision->mpi_plan;
	return list_plan_make(&decision->mpi_plan, input,
			      &snapshot->machine.rails);
}

static int order_for_mpi(struct decision *decision, struct snapshot *snapshot)
{
	struct list_order *order = &snapshot->orders[CALLER_MPI];
	int ret;

	if (!decision->plan.chosen || mpi_keeps_stock_list(snapshot))
		return list_order_init(order, &snapshot->machine, NULL);

	ret = plan_for_mpi(decision, snapshot);
	if (!ret)
		ret = list_order_init(order, &snapshot->machine,
				      decision->plans[CALLER_MPI]);
	if (order->assigned_count && !order->limit)
		order->limit = 1;
	return ret;
}

int decision_make(struct decision *decision, struct snapshot *snapshot)
{
	struct plan_input input = snapshot_input(snapshot);
	struct target target;
	int ret = 0;

	*decision =
		(struct decision){.plans = {&decision->plan, &decision->plan}};
	overrides_check(input.config, input.machine, NULL, &snapshot->reports);

	input.target = &target;
	if (policy_ranks_nics(input.policy) &&
	    !snapshot_find_target(snapshot, NULL, &target, &snapshot->reports))
		ret = list_plan_make(&decision->plan, input,
				     &snapshot->machine.rails);
	if (!ret)
		ret = list_order_init(&snapshot->orders[CALLER_OTHER],
				      input.machine, &decision->plan);
	if (!ret)
		ret = order_for_mpi(decision, snapshot);
	return snapshot->reports.incomplete ? -FI_ENOMEM : ret;
}

void decision_free(struct decision *decision)
{
	plan_free(&decision->plan);
	plan_free(&decision->mpi_plan);
}
