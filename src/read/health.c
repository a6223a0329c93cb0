/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/health.h"
#include "read/sysfs.h"

/* The first four groups of a GID, which verbs also takes as the fabric. */
static uint64_t read_gid_prefix(struct reader *reader, const struct nic *nic)
{
	uint64_t prefix = 0, group;
	struct span gid;
	char buf[48];

	gid = sysfs_text(reader, buf, sizeof(buf),
			 SYS_RDMA "/%s/ports/%d/gids/0", nic->name, nic->port);
	for (int i = 0; i < 4; i++) {
		if (!span_take_number(&gid, 16, UINT16_MAX, &group) ||
		    !span_skip(&gid, ":"))
			return 0;
		prefix = prefix << 16 | group;
	}
	return prefix;
}

/* A card can be no faster than the port above it. */
static struct pcie_link read_max_link(struct reader *reader, pci_addr_t addr)
{
	struct pcie_link own = sysfs_pcie_link(reader, addr, "max");
	struct pcie_link port = sysfs_pcie_link(reader, addr, "../max");

	if (port.mts && port.mts < own.mts)
		own.mts = port.mts;
	if (port.lanes && port.lanes < own.lanes)
		own.lanes = port.lanes;
	return own;
}

void read_health(struct reader *reader)
{
	struct machine *machine = reader->machine;

	for (size_t i = 0; i < machine->nic_count; i++) {
		struct nic *nic = &machine->nics[i];

		nic->max_link = read_max_link(reader, nic->physfn);
		nic->gid_prefix = read_gid_prefix(reader, nic);
	}
	for (size_t i = 0; i < machine->gpu_count; i++) {
		struct gpu *gpu = &machine->gpus[i];

		gpu->link = sysfs_pcie_link(reader, gpu->addr, "current");
		gpu->max_link = read_max_link(reader, gpu->addr);
	}
}
