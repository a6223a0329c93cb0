/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "node/gather.h"
#include "node/process.h"
#include "node/sysfs.h"
#include "node/topology.h"

bool node_has_rdma_device(void)
{
	struct dir_list names;
	bool any = !sysfs_list(&names, SYS_RDMA) && names.count;

	sysfs_list_free(&names);
	return any;
}

void node_locate(struct node *node, pci_addr_t addr)
{
	struct device *device = node_device(node, addr);

	if (!device || device->located || !(node->parts & NODE_PLACES))
		return;
	device->place.numa =
		sysfs_int(SYS_PCI "/%s/numa_node", pci_text(addr).text);
	device->place.package = node_package_of(node, device->place.numa);
	device->located = true;
}

static int gather_places(struct node *node, const char *topology,
			 struct report *report)
{
	int ret = gather_tree(node, report);

	if (!ret)
		ret = gather_numas(node);
	if (!ret && topology)
		ret = topology_apply_file(node, topology, report);
	return ret;
}

static bool has_hotplugged_nic(const struct node *node)
{
	for (size_t i = 0; i < node->nic_count; i++)
		if (node->nics[i].addr != PCI_NONE &&
		    !node_device(node, node->nics[i].addr))
			return true;
	return false;
}

static int gather_part(struct node *node, enum node_part part,
		       const char *topology, struct report *report)
{
	int ret = 0;

	switch (part) {
	case NODE_NICS:
		ret = gather_nics(node);
		if (has_hotplugged_nic(node))
			node_forget(node, NODE_DEVICES);
		break;
	case NODE_DEVICES:
		ret = gather_devices(node);
		process_read(node);
		break;
	case NODE_NUMBERING:
		ret = gather_numbering(node);
		break;
	case NODE_PLACES:
		ret = gather_places(node, topology, report);
		break;
	default:
		gather_health(node);
	}
	return ret;
}

int node_gather(struct node *node, unsigned int parts, const char *topology,
		struct report *report)
{
	if (parts & ~(unsigned int) NODE_NICS)
		parts |= NODE_DEVICES;
	parts |= NODE_NICS;

	for (unsigned int part = 1; part & NODE_ALL; part <<= 1) {
		int ret;

		if (!(parts & part) || node->parts & part)
			continue;
		ret = gather_part(node, part, topology, report);
		if (ret) {
			node_forget(node, part);
			return ret;
		}
		node->parts |= part;
	}

	for (size_t i = 0; i < node->nic_count; i++)
		node_locate(node, node->nics[i].addr);
	for (size_t i = 0; i < node->gpu_count; i++)
		node_locate(node, node->gpus[i].addr);
	return 0;
}
