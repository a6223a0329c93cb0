/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/spread.h"

struct picker {
	size_t gpu;
	size_t choices;
};

struct rank spread_rank(const struct spread *spread, const struct nic *nic,
			struct distance distance)
{
	struct rank rank = rank_of(nic, distance);

	/* A NIC of unknown speed is not known to be slow. */
	if (rank.tier == TIER_PREFERRED && rank.mbps &&
	    rank.mbps <= spread->slow_mbps)
		rank.tier = TIER_SLOW;
	return rank;
}

static bool is_less_loaded(const struct spread *spread, const struct nic *a,
			   const struct nic *b)
{
	const struct load *left = &spread->loads[a - spread->node->nics];
	const struct load *right = &spread->loads[b - spread->node->nics];

	if (left->wire != right->wire)
		return left->wire < right->wire;
	if (left->nic != right->nic)
		return left->nic < right->nic;
	if (left->card != right->card)
		return left->card < right->card;
	return nic_compare(a, b) < 0;
}

/* The least loaded of the device's best NICs, and how many those are. */
static const struct nic *pick(const struct spread *spread, pci_addr_t addr,
			      size_t *choices)
{
	const struct node *node = spread->node;
	struct rank best = {0};

	*choices = 0;
	for (size_t i = 0; i < node->nic_count; i++) {
		const struct nic *nic = &node->nics[i];
		struct rank rank = spread_rank(
			spread, nic, distance_from_device(node, addr, nic));
		int order = i ? rank_compare_merit(&rank, &best) : -1;

		if (order > 0)
			continue;
		*choices = order ? 1 : *choices + 1;
		if (order || is_less_loaded(spread, nic, best.nic))
			best = rank;
	}
	return best.nic;
}

static void assign(struct spread *spread, size_t gpu)
{
	const struct node *node = spread->node;
	size_t choices;
	const struct nic *nic = pick(spread, node->gpus[gpu].addr, &choices);

	spread->assigned[gpu] = nic;
	for (size_t i = 0; i < node->nic_count; i++) {
		spread->loads[i].nic += nic == &node->nics[i];
		spread->loads[i].wire += nics_share_wire(nic, &node->nics[i]);
		spread->loads[i].card += nics_share_card(nic, &node->nics[i]);
	}
}

static int by_fewest_choices(const void *left, const void *right)
{
	const struct picker *a = left, *b = right;

	if (a->choices != b->choices)
		return COMPARE(a->choices, b->choices);
	return COMPARE(a->gpu, b->gpu);
}

static uint64_t fastest_mbps(const struct node *node)
{
	uint64_t fastest = 0;

	for (size_t i = 0; i < node->nic_count; i++)
		if (nic_is_usable(&node->nics[i]) &&
		    nic_effective_mbps(&node->nics[i]) > fastest)
			fastest = nic_effective_mbps(&node->nics[i]);
	return fastest;
}

int spread_gpus(struct spread *spread, const struct node *node)
{
	/* One spare each, since calloc() may refuse a count of zero. */
	struct picker *pickers = calloc(node->gpu_count + 1, sizeof(*pickers));

	*spread = (struct spread){
		.node = node,
		.slow_mbps = fastest_mbps(node) / 4,
		.loads = calloc(node->nic_count + 1, sizeof(struct load)),
		.assigned = calloc(node->gpu_count + 1, sizeof(struct nic *)),
	};
	if (!pickers || !spread->loads || !spread->assigned) {
		free(pickers);
		spread_free(spread);
		return -FI_ENOMEM;
	}

	for (size_t i = 0; i < node->gpu_count; i++) {
		pickers[i].gpu = i;
		pick(spread, node->gpus[i].addr, &pickers[i].choices);
	}
	qsort(pickers, node->gpu_count, sizeof(*pickers), by_fewest_choices);
	for (size_t i = 0; i < node->gpu_count; i++)
		assign(spread, pickers[i].gpu);
	free(pickers);
	return 0;
}

void spread_free(struct spread *spread)
{
	free(spread->loads);
	free(spread->assigned);
}

const struct nic *spread_nic_for(const struct spread *spread, pci_addr_t addr)
{
	const struct gpu *gpu = node_gpu(spread->node, addr);
	size_t choices;

	return gpu ? spread->assigned[gpu - spread->node->gpus] :
		     pick(spread, addr, &choices);
}
