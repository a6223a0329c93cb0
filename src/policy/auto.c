/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy: the nearest of the fast NICs, with ties shared out. */
#include "policy/cpu.h"
#include "policy/policy.h"

static void rank_for_device(struct ranking *ranking,
			    const struct spread *spread)
{
	const struct node *node = ranking->node;
	pci_addr_t addr = ranking->target.addr;
	const struct nic *chosen = spread_nic_for(spread, addr);

	for (size_t i = 0; i < node->nic_count; i++) {
		const struct nic *nic = &node->nics[i];

		ranking->ranks[i] = spread_rank(
			spread, nic, distance_from_device(node, addr, nic));
	}
	ranking->tie_break = "to spread the GPUs";
	ranking_choose(ranking, (size_t) (chosen - node->nics));
}

int auto_rank(struct ranking *ranking, const struct map *map,
	      struct report *report)
{
	struct spread spread;
	int ret = spread_gpus(&spread, ranking->node);

	(void) map;
	(void) report;
	if (ret)
		return ret;
	if (ranking->target.addr == PCI_NONE)
		rank_for_cpus(ranking, &spread);
	else
		rank_for_device(ranking, &spread);
	spread_free(&spread);
	return 0;
}
