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

/* A card can be no faster than the port above it. */
static struct pcie_link read_max_link(pci_addr_t addr)
{
	struct pcie_link own = sysfs_pcie_link(addr, "max");
	struct pcie_link port = sysfs_pcie_link(addr, "../max");

	if (port.mts && port.mts < own.mts)
		own.mts = port.mts;
	if (port.lanes && port.lanes < own.lanes)
		own.lanes = port.lanes;
	return own;
}

void gather_health(struct node *node)
{
	for (size_t i = 0; i < node->nic_count; i++) {
		struct nic *nic = &node->nics[i];

		nic->max_link = read_max_link(nic->physfn);
		nic->subnet = read_subnet(nic);
	}
	for (size_t i = 0; i < node->gpu_count; i++) {
		struct gpu *gpu = &node->gpus[i];

		gpu->link = sysfs_pcie_link(gpu->addr, "current");
		gpu->max_link = read_max_link(gpu->addr);
	}
}
