/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/ranking.h"

int ranking_init(struct ranking *ranking, const struct node *node,
		 const struct target *target)
{
	*ranking = (struct ranking){
		.node = node,
		.target = *target,
		.ranks = calloc(node->nic_count, sizeof(*ranking->ranks)),
		.slots = calloc(node->nic_count, sizeof(*ranking->slots)),
	};
	if (ranking->ranks && ranking->slots)
		return 0;
	ranking_free(ranking);
	return -FI_ENOMEM;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->ranks);
	free(ranking->slots);
	*ranking = (struct ranking){0};
}

struct rank rank_of(const struct nic *nic, struct distance distance)
{
	return (struct rank){
		.nic = nic,
		.tier = nic_is_usable(nic) ? TIER_PREFERRED : TIER_UNUSABLE,
		.distance = distance,
		.mbps = nic_effective_mbps(nic),
	};
}

int rank_compare_merit(const struct rank *a, const struct rank *b)
{
	int nearer = distance_compare(a->distance, b->distance);

	if (a->tier != b->tier)
		return COMPARE(a->tier, b->tier);
	if (a->choice != b->choice)
		return COMPARE(a->choice, b->choice);
	return nearer ? nearer : COMPARE(b->mbps, a->mbps);
}

static int by_rank(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;
	int merit = rank_compare_merit(a, b);

	if (merit)
		return merit;
	if (a->chosen != b->chosen)
		return COMPARE(b->chosen, a->chosen);
	if (a->turn != b->turn)
		return COMPARE(a->turn, b->turn);
	return nic_compare(a->nic, b->nic);
}

/* Among ties, each wire gets a place before any wire gets a second. */
static void take_turns(struct rank *ranks, size_t count)
{
	size_t tie_start = 0;

	for (size_t i = 0; i < count; i++) {
		if (rank_compare_merit(&ranks[tie_start], &ranks[i]))
			tie_start = i;
		ranks[i].turn = 0;
		for (size_t j = tie_start; j < i; j++)
			ranks[i].turn +=
				nics_share_wire(ranks[j].nic, ranks[i].nic);
	}
}

void ranking_sort(struct ranking *ranking)
{
	size_t count = ranking->node->nic_count, placed = 0;
	struct rank *ranks = ranking->ranks;

	qsort(ranks, count, sizeof(*ranks), by_rank);
	take_turns(ranks, count);
	qsort(ranks, count, sizeof(*ranks), by_rank);

	for (size_t i = 0; i < count; i++) {
		size_t *slot =
			&ranking->slots[ranks[i].nic - ranking->node->nics];

		if (ranks[i].tier < TIER_UNLISTED)
			*slot = placed++;
		else
			*slot = ranks[i].tier == TIER_UNLISTED ? placed : i + 1;
	}
	ranking->unplaced_slot = placed;
}

size_t ranking_tie_count(const struct ranking *ranking)
{
	size_t count = 1;

	while (count < ranking->node->nic_count &&
	       !rank_compare_merit(ranking->ranks, &ranking->ranks[count]))
		count++;
	return count;
}

void ranking_choose(struct ranking *ranking, size_t index)
{
	ranking->ranks[index].chosen = true;
	ranking_sort(ranking);
}

size_t ranking_slot(const struct ranking *ranking, const struct nic *nic)
{
	return nic ? ranking->slots[nic - ranking->node->nics] :
		     ranking->unplaced_slot;
}
