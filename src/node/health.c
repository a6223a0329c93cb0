/* SPDX-License-Identifier: BSD-2-Clause */
/* Facts that no ranking needs, read only to check a node. */
#include "node/gather.h"
#include "node/sysfs.h"

/* The first four groups of a GID, which verbs also takes as the fabric. */
static uint64_t read_subnet(const struct nic *nic)
{
	uint64_t subnet = 0, group;
	struct span gid;
	char buf[48];

	gid = sysfs_text(buf, sizeof(buf), SYS_RDMA "/%s/ports/%d/gids/0",
			 nic->name, nic->port);
	for (int i = 0; i < 4; i++) {
		if (!span_take_number(&gid, 16, UINT16_MAX, &group) ||
		    !span_skip(&gid, ":"))
			return 0;
		subnet = subnet << 16 | group;
	}
	return subnet;
}

void gather_health(struct node *node)
{
	for (size_t i = 0; i < node->nic_count; i++) {
		struct nic *nic = &node->nics[i];

		nic->max_link = sysfs_pcie_link(nic->physfn, "max");
		nic->subnet = read_subnet(nic);
	}
	for (size_t i = 0; i < node->gpu_count; i++) {
		struct gpu *gpu = &node->gpus[i];

		gpu->link = sysfs_pcie_link(gpu->addr, "current");
		gpu->max_link = sysfs_pcie_link(gpu->addr, "max");
	}
}
