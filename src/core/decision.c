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

/*
 * The GPU on the rank's socket whose NIC the other ranks are likeliest to leave
 * free, or PCI_NONE.  Where a launcher binds to each socket in turn, the rank
 * before this one is on the other socket.
 */
static pci_addr_t spare_gpu(const struct plan_input *input)
{
	const struct process *process = input->process;
	size_t count = 0, turn;

	for (size_t i = 0; i < process->gpu_count; i++)
		count += !process_is_bound_away_from(input->machine, process,
						     process->gpus[i]);
	if (!count)
		return PCI_NONE;
	turn = ((size_t) process->local_rank + count - 1) % count;
	for (size_t i = 0;; i++)
		if (!process_is_bound_away_from(input->machine, process,
						process->gpus[i]) &&
		    !turn--)
			return process->gpus[i];
}

/* Ranks that share a GPU take its NICs in turn, as stock MPI would use all. */
static const struct nic *nic_in_turn(const struct plan *plan, pci_addr_t gpu,
				     int rank)
{
	const struct nic_ranking *ranking = plan_ranking_of(plan, gpu);
	size_t visible = plan->input.process->gpu_count, round;

	if (!ranking || !ranking->assigned_count)
		return NULL;

	/* Where a rank sees one GPU, the next rank may well see another. */
	round = (size_t) rank /
		(visible > 1 ? visible : plan->input.machine->gpu_count);
	return ranking->candidates[round % ranking->assigned_count].nic;
}

/* The NIC changes places with the first, if it is assigned or as near. */
static void put_first(struct plan *plan, const struct nic *nic)
{
	struct nic_candidate *candidates = plan->chosen->candidates;

	for (size_t i = 1; i < plan->input.machine->nic_count; i++) {
		struct nic_candidate first = candidates[0],
				     other = candidates[i];

		if (other.nic != nic ||
		    (!other.assigned_place && other.tier != first.tier))
			continue;
		candidates[0] = other;
		candidates[0].assigned_place = first.assigned_place;
		candidates[i] = first;
		candidates[i].assigned_place = other.assigned_place;
	}
}

/* MPI has a plan of its own only where its rank, target or NIC differs. */
static int plan_for_mpi(struct decision *decision, struct snapshot *snapshot)
{
	struct plan_input input = snapshot_input(snapshot);
	const struct plan *others = &decision->plan;
	struct target target = others->target;
	int rank = snapshot->process.mpi_rank, ret;
	const struct nic *nic = NULL;

	decision->mpi_process = snapshot->process;
	decision->mpi_process.local_rank = rank;
	input.process = &decision->mpi_process;
	input.target = &target;

	if (target.kind == TARGET_GPU_RANK)
		target_resolve(input.machine, input.process, &target, "", NULL);
	if (target.kind == TARGET_GPU_RANK && input.policy == POLICY_AUTO &&
	    rank != UNKNOWN) {
		pci_addr_t gpu = target.addr;

		if (process_may_use_no_gpu(input.machine, input.process, gpu)) {
			target.addr = PCI_NONE;
			gpu = spare_gpu(&input);
		}
		nic = nic_in_turn(others, gpu, rank);
	}
	if (target.addr == others->target.addr &&
	    rank == snapshot->process.local_rank &&
	    (!nic || nic == others->chosen->candidates[0].nic))
		return 0;

	decision->plans[CALLER_MPI] = &decision->mpi_plan;
	ret = list_plan_make(&decision->mpi_plan, input,
			     &snapshot->machine.rails);
	if (!ret && nic)
		put_first(&decision->mpi_plan, nic);
	return ret;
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

/*
 * ofi_rxm cannot open a NIC that has no IP address in libfabric 1.17 and 2.0,
 * though it can in 2.3.  A job that stock puts on another NIC must stay there.
 */
static bool would_break_rxm(const struct plan *plan,
			    const struct nic *stocks_first)
{
	return FI_VERSION_LT(fi_version(), FI_VERSION(2, 3)) && stocks_first &&
	       stocks_first->address > ADDRESS_NONE && plan->chosen &&
	       plan->chosen->assigned_count && plan_spreads_ranks(plan) &&
	       plan->chosen->candidates[0].nic->address == ADDRESS_NONE;
}

int decision_make(struct decision *decision, struct snapshot *snapshot,
		  const struct nic *stocks_first)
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
	if (!ret && would_break_rxm(&decision->plan, stocks_first)) {
		plan_free(&decision->plan);
		report_add(&snapshot->reports, REPORT_NO_ADDRESS,
			   "give each of its NICs one, or use libfabric 2.3",
			   "the job's network has no IP address, which this "
			   "libfabric's ofi_rxm needs, so the NICs stay in "
			   "stock order");
	}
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
