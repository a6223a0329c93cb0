/* SPDX-License-Identifier: BSD-2-Clause */
#include "policy/cpu.h"

/* Whether no NIC ahead of this one in a sorted ranking is on its wire. */
static bool leads_its_wire(const struct rank *ranks, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (nics_share_wire(ranks[i].nic, ranks[index].nic))
			return false;
	return true;
}

/* Of the first count NICs, and at least one. */
static size_t count_wires(const struct rank *ranks, size_t count)
{
	size_t wires = 1;

	for (size_t i = 1; i < count; i++)
		wires += leads_its_wire(ranks, i);
	return wires;
}

static enum link_layer main_link_layer(const struct ranking *ranking)
{
	uint64_t totals[LINK_LAYER_COUNT] = {0};
	enum link_layer best = LINK_INFINIBAND;

	/* The 1 lets NICs of unknown speed count, but never outweigh. */
	for (size_t i = 0; i < ranking->node->nic_count; i++)
		if (ranking->ranks[i].tier == TIER_PREFERRED &&
		    leads_its_wire(ranking->ranks, i))
			totals[ranking->ranks[i].nic->link_layer] +=
				ranking->ranks[i].mbps ?
					ranking->ranks[i].mbps :
					1;
	for (enum link_layer layer = 0; layer < LINK_LAYER_COUNT; layer++)
		if (totals[layer] > totals[best])
			best = layer;
	return best;
}

/* All ranks must land on one network.  Returns how many NICs are on it. */
static size_t keep_to_one_network(struct ranking *ranking,
				  const struct spread *spread)
{
	const struct node *node = ranking->node;
	enum link_layer layer = main_link_layer(ranking);
	size_t kept = 0;

	for (size_t i = 0; i < node->nic_count; i++) {
		struct rank *rank = &ranking->ranks[i];

		if (rank->tier != TIER_PREFERRED)
			continue;
		if (node->gpu_count ?
			    spread->loads[rank->nic - node->nics].nic > 0 :
			    rank->nic->link_layer == layer)
			kept++;
		else
			rank->tier = TIER_OTHER_NETWORK;
	}
	return kept;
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
static bool position_of_binding(const struct node *node, size_t *position)
{
	size_t before = 0, run = 0;
	bool run_ended = false;

	for (size_t i = 0; i < node->numa_count; i++) {
		const struct cpuset *cpus = &node->numas[i].cpus;

		for (unsigned int cpu = cpuset_next(cpus, 0);
		     cpu < CPUSET_MAX && !run_ended;
		     cpu = cpuset_next(cpus, cpu + 1)) {
			if (cpuset_has(&node->binding, cpu))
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

/* The ties begin with each wire's first function, then each one's second. */
static size_t function_of_wire(const struct rank *ranks, size_t ties,
			       size_t wire, size_t round)
{
	size_t functions = 1, index = wire;

	for (size_t i = wire + 1; i < ties; i++)
		functions += nics_share_wire(ranks[i].nic, ranks[wire].nic);
	for (size_t skip = round % functions; skip;)
		skip -= nics_share_wire(ranks[++index].nic, ranks[wire].nic);
	return index;
}

/* Over wires, since a port's virtual functions add nothing to it. */
static size_t break_tie(struct ranking *ranking, size_t eligible)
{
	const struct node *node = ranking->node;
	size_t ties = ranking_tie_count(ranking), turn = node->pid, round;
	size_t wires = count_wires(ranking->ranks, ties);

	if (node->local_rank != UNKNOWN) {
		size_t all = count_wires(ranking->ranks, eligible);
		size_t groups = all > wires ? (all - 1) / wires + 1 : 1;
		size_t rank = (size_t) node->local_rank;

		/* The rank alone fails when ranks alternate between groups. */
		turn = rank + rank / least_common_multiple(wires, groups);
		round = rank / (wires * groups);
		ranking->tie_break = "by local rank";
	} else {
		ranking->tie_break =
			position_of_binding(node, &turn) ?
				"by the position of the process's CPUs" :
				"by process id";
		round = turn / wires;
	}
	return function_of_wire(ranking->ranks, ties, turn % wires, round);
}

void rank_for_cpus(struct ranking *ranking, const struct spread *spread)
{
	const struct node *node = ranking->node;
	size_t eligible;

	for (size_t i = 0; i < node->nic_count; i++) {
		const struct nic *nic = &node->nics[i];

		ranking->ranks[i] = spread_rank(
			spread, nic,
			distance_from_cpus(node, &node->binding, nic));
	}

	/* First, so that each wire counts by its best function. */
	ranking_sort(ranking);
	eligible = keep_to_one_network(ranking, spread);
	ranking_sort(ranking);
	ranking_choose(ranking, break_tie(ranking, eligible));
}
