/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy: the NICs on the target's line of the map come first. */
#include <rdma/fi_errno.h>

#include "policy/policy.h"

/* Returns how many usable NICs the name adds to the listed ones. */
static size_t list_nics(struct ranking *ranking, struct span name,
			size_t listed)
{
	const struct node *node = ranking->node;
	const struct nic *nic = NULL;
	size_t added = 0;

	while ((nic = node_match_nic(node, name, nic))) {
		struct rank *rank = &ranking->ranks[nic - node->nics];

		if (rank->tier == TIER_UNLISTED) {
			rank->tier = TIER_PREFERRED;
			rank->choice = listed + ++added;
		}
	}
	return added;
}

static int rank_by_line(struct ranking *ranking, const struct map *map,
			const struct map_line *line, struct report *report)
{
	const struct node *node = ranking->node;
	bool all_known = map_check_nics(map, line, node, report);
	struct span rest = line->nics, name;
	size_t listed = 0;

	for (size_t i = 0; i < node->nic_count; i++) {
		const struct nic *nic = &node->nics[i];
		struct rank *rank = &ranking->ranks[i];

		*rank = rank_of(nic, distance_from_device(
					     node, ranking->target.addr, nic));
		if (rank->tier == TIER_PREFERRED)
			rank->tier = TIER_UNLISTED;
	}
	while (map_next_field(&rest, &name))
		listed += list_nics(ranking, name, listed);

	if (!listed && all_known)
		report_line(report, REPORT_WARN,
			    "%s:%u: every NIC on this line is down, excluded "
			    "or withheld from this process; add another",
			    map->path, line->number);
	ranking->map_line = line->number;
	ranking_sort(ranking);
	return listed ? 0 : -FI_ENODATA;
}

int manual_rank(struct ranking *ranking, const struct map *map,
		struct report *report)
{
	const struct target *target = &ranking->target;
	const struct map_line *line;

	/* A site sets gpu:rank for every job, those without GPUs too. */
	if (target->addr == PCI_NONE) {
		report_line(report,
			    target->kind == TARGET_CPU ? REPORT_WARN_JOB :
							 REPORT_INFO,
			    "a map names devices, so the manual policy has no "
			    "NIC for the target cpu; use the auto policy");
		return -FI_ENODATA;
	}

	line = map_find(map, target->addr);
	if (!line)
		report_line(report, REPORT_WARN,
			    "map %s has no line for %s; add one, or start from "
			    "what fi_affinity map prints",
			    map->path, pci_text(target->addr).text);

	/* A line without NICs was reported when it was read. */
	if (!line || !line->nics.len)
		return -FI_ENODATA;
	return rank_by_line(ranking, map, line, report);
}
