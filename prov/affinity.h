/* SPDX-License-Identifier: BSD-2-Clause */
/* What the plugin does to a list.  Any thread may call these. */
#ifndef NICAFF_PROV_AFFINITY_H
#define NICAFF_PROV_AFFINITY_H

#include <rdma/providers/fi_prov.h>

#include "core/core.h"
#include "exit.h"

struct affinity {
	struct fi_provider provider; /* ours, as libfabric has it */
	const struct fi_provider *_Atomic stock;
	struct cache cache;
	struct exit_watch exit;
};

/* Reads no setting yet, but lets the lookup ask for the policy. */
void affinity_start(struct affinity *affinity, const struct nic_kind *kind,
		    setting_lookup *lookup);

/*
 * Corrects the speeds, and follows the plan.  The first call makes that; if the
 * process is short of something the list stays as it is, and the next one does.
 */
void affinity_apply(struct affinity *affinity, const char *node,
		    const struct fi_info *hints, struct fi_info **list);

#endif
