/* SPDX-License-Identifier: BSD-2-Clause */
/* The first NIC of a process that has no device, only its CPUs. */
#include "policy/steps.h"

/* Among the first count NICs of a sorted ranking, and at least one. */
static size_t count_phys_ports(const struct nic_candidate *candidates,
			       size_t count)
{
	size_t ports = 1;

	for (size_t i = 1; i < count; i++)
		ports += !candidates[i].turn;
	return ports;
}

static size_t least_common_multiple(size_t a, size_t b)
{
	size_t multiple = a;

	while (multiple % b)
		multiple += a;
	return multiple;
}

/*
 * If the node's CPUs were dealt out in runs as long as the binding's first,
 * which run would that be?  False for a process that is not bound.
 */
static bool position_of_binding(const struct plan_input *input,
				size_t *position)
{
	size_t before = 0, run = 0;
	bool run_ended = false;

	for (size_t i = 0; i < input->machine->numa_count; i++) {
		const struct cpuset *cpus = &input->machine->numas[i].cpus;

		for (unsigned int cpu = cpuset_next(cpus, 0);
		     cpu < CPUSET_MAX && !run_ended;
		     cpu = cpuset_next(cpus, cpu + 1)) {
			if (cpuset_has(&input->process->binding, cpu))
				run++;
			else if (run)
				run_ended = true;
			else
				before++;
		}
	}
	if (!run || !(before || run_ended))
		return false;
	*position = before / run;
	return true;
}

/* The ties begin with each physical port's first function, then each one's
 * second. */
static size_t function_of_port(const struct nic_candidate *candidates,
			       size_t ties, size_t phys_port, size_t round)
{
	size_t functions = 1, index = phys_port;

	for (size_t i = phys_port + 1; i < ties; i++)
		functions += nics_share_phys_port(candidates[i].nic,
						  candidates[phys_port].nic);
	for (size_t skip = round % functions; skip;)
		skip -= nics_share_phys_port(candidates[++index].nic,
					     candidates[phys_port].nic);
	return index;
}

/* Over physical ports, since virtual functions add no bandwidth. */
static size_t break_tie(const struct layout *layout,
			struct nic_ranking *ranking, size_t candidates)
{
	const struct plan_input *input = &layout->plan->input;
	size_t ties = 1, ports, turn = input->process->pid, round;

	while (ties < candidates && !ranking->candidates[ties].tier)
		ties++;
	ports = count_phys_ports(ranking->candidates, ties);

	if (input->process->local_rank != UNKNOWN) {
		size_t all = count_phys_ports(ranking->candidates, candidates);
		size_t groups = all > ports ? (all - 1) / ports + 1 : 1;
		size_t rank = (size_t) input->process->local_rank;

		/* The rank alone fails when ranks alternate between groups. */
		turn = rank + rank / least_common_multiple(ports, groups);
		round = rank / (ports * groups);
		ranking->pick = PICK_BY_RANK;
	} else {
		ranking->pick = position_of_binding(input, &turn) ?
					PICK_BY_BINDING :
					PICK_BY_PID;
		round = turn / ports;
	}
	return function_of_port(ranking->candidates, ties, turn % ports, round);
}

void choose_for_cpus(const struct layout *layout, struct nic_ranking *ranking)
{
	size_t candidates = 0;

	/* All ranks must land on one network, and the GPUs' is the surest. */
	for (size_t i = 0; i < layout->count; i++) {
		struct nic_candidate *candidate = &ranking->candidates[i];

		if (candidate->drop_reason == DROP_NONE && layout->gpu_count &&
		    !layout->ports[i].load &&
		    !layout->plan->verdicts[i].handed_out)
			candidate->drop_reason = DROP_UNASSIGNED;
		candidates += candidate->drop_reason == DROP_NONE;
	}
	sort_ranking(layout, ranking);
	ranking->candidates[break_tie(layout, ranking, candidates)]
		.assigned_place = 1;
	ranking->assigned_count = 1;
}
