/* SPDX-License-Identifier: BSD-2-Clause */
/* Lookups in a node.  Nothing here touches the machine. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "node/node.h"

const char *const link_layer_names[LINK_LAYER_COUNT] = {
	[LINK_UNKNOWN] = "unknown",
	[LINK_INFINIBAND] = "InfiniBand",
	[LINK_ETHERNET] = "Ethernet",
};

const char *const gpu_vendor_names[GPU_VENDOR_COUNT] = {
	[GPU_NVIDIA] = "nvidia",
	[GPU_AMD] = "amd",
	[GPU_HABANA] = "habana",
	[GPU_INTEL] = "intel",
};

void node_forget(struct node *node, unsigned int parts)
{
	if (parts & NODE_DEVICES) {
		parts |= NODE_NUMBERING | NODE_PLACES | NODE_HEALTH;
		free(node->devices);
		free(node->gpus);
		node->devices = NULL;
		node->gpus = NULL;
		node->device_count = node->gpu_count = 0;
	}
	if (parts & NODE_NICS) {
		parts |= NODE_HEALTH;
		free(node->nics);
		node->nics = NULL;
		node->nic_count = 0;
		node->override_mbps = 0;
	}
	if (parts & NODE_NUMBERING) {
		free(node->numbering.gpus);
		node->numbering = (struct numbering){0};
	}
	if (parts & NODE_PLACES) {
		free(node->numas);
		node->numas = NULL;
		node->numa_count = 0;
		node->placed_by_file = false;
	}
	node->parts &= ~parts;
}

/* A NIC begins with its name, and a device or GPU with its address. */
_Static_assert(!offsetof(struct nic, name), "sort key");
_Static_assert(!offsetof(struct device, addr), "sort key");
_Static_assert(!offsetof(struct gpu, addr), "sort key");

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static int by_addr(const void *a, const void *b)
{
	return COMPARE(*(const pci_addr_t *) a, *(const pci_addr_t *) b);
}

void node_sort(struct node *node)
{
	if (node->nic_count)
		qsort(node->nics, node->nic_count, sizeof(*node->nics),
		      by_name);
	if (node->device_count)
		qsort(node->devices, node->device_count, sizeof(*node->devices),
		      by_addr);
	if (node->gpu_count)
		qsort(node->gpus, node->gpu_count, sizeof(*node->gpus),
		      by_addr);
}

const struct nic *node_nic(const struct node *node, const char *name)
{
	if (!node->nic_count)
		return NULL;
	return bsearch(name, node->nics, node->nic_count, sizeof(*node->nics),
		       by_name);
}

struct device *node_device(const struct node *node, pci_addr_t addr)
{
	if (!node->device_count)
		return NULL;
	return bsearch(&addr, node->devices, node->device_count,
		       sizeof(*node->devices), by_addr);
}

struct gpu *node_gpu(const struct node *node, pci_addr_t addr)
{
	if (!node->gpu_count)
		return NULL;
	return bsearch(&addr, node->gpus, node->gpu_count, sizeof(*node->gpus),
		       by_addr);
}

const struct place *node_place(const struct node *node, pci_addr_t addr)
{
	static const struct place nowhere = {.numa = UNKNOWN,
					     .package = UNKNOWN};
	const struct device *device = node_device(node, addr);

	return device ? &device->place : &nowhere;
}

int node_package_of(const struct node *node, int numa)
{
	for (size_t i = 0; i < node->numa_count; i++)
		if (node->numas[i].id == numa)
			return node->numas[i].package;
	return UNKNOWN;
}

static bool has_rdma_name(const struct nic *nic, struct span name)
{
	int port;

	if (!span_skip(&name, nic->name))
		return false;
	return !name.len || (span_skip(&name, ":") && span_to_int(name, &port));
}

static bool has_alias(const struct nic *nic, struct span name)
{
	pci_addr_t addr;

	for (size_t i = 0; i < nic->netdev_count; i++)
		if (span_is(name, nic->netdevs[i]))
			return true;
	span_skip(&name, "pci:");
	return pci_parse(name, &addr) && addr == nic->addr;
}

struct nic *node_match_nic(const struct node *node, struct span name,
			   const struct nic *after)
{
	size_t i;

	/* An RDMA name means one NIC, whatever else answers to it. */
	for (i = 0; i < node->nic_count; i++)
		if (has_rdma_name(&node->nics[i], name))
			return after ? NULL : &node->nics[i];

	for (i = after ? (size_t) (after - node->nics) + 1 : 0;
	     i < node->nic_count; i++)
		if (has_alias(&node->nics[i], name))
			return &node->nics[i];
	return NULL;
}

bool nic_is_usable(const struct nic *nic)
{
	return nic->up && !nic->withheld && !nic->excluded;
}

bool node_has_usable_nic(const struct node *node)
{
	for (size_t i = 0; i < node->nic_count; i++)
		if (nic_is_usable(&node->nics[i]))
			return true;
	return false;
}

bool node_has_withheld_nic(const struct node *node)
{
	for (size_t i = 0; i < node->nic_count; i++)
		if (node->nics[i].withheld)
			return true;
	return false;
}

bool nics_share_wire(const struct nic *a, const struct nic *b)
{
	return a == b || (a->physfn != PCI_NONE && a->physfn == b->physfn &&
			  a->port == b->port);
}

bool nics_share_card(const struct nic *a, const struct nic *b)
{
	return a == b || (a->physfn != PCI_NONE &&
			  pci_card(a->physfn) == pci_card(b->physfn));
}

int nic_compare(const struct nic *a, const struct nic *b)
{
	if (a->addr != b->addr)
		return COMPARE(a->addr, b->addr);
	return strverscmp(a->name, b->name);
}

enum speed_source nic_speed_source(const struct nic *nic)
{
	if (nic->override_mbps)
		return SPEED_OVERRIDE;
	if (nic->bond.mbps && !nic->bond.shared)
		return SPEED_BOND;
	return nic->rate_mbps ? SPEED_PORT : SPEED_UNKNOWN;
}

const char *nic_speed_origin(const struct nic *nic)
{
	switch (nic_speed_source(nic)) {
	case SPEED_OVERRIDE:
		return "FI_VERBS_NIC_SPEED";
	case SPEED_BOND:
		return "the bond's speed";
	case SPEED_PORT:
		if (nic->bond.shared)
			return "the port's rate, as its bond spans other RDMA "
			       "devices";
		return nic->bond.name[0] ?
			       "the port's rate, as its bond reports no speed" :
			       "the port's rate";
	default:
		return "verbs, as sysfs has no rate";
	}
}

uint64_t nic_mbps(const struct nic *nic)
{
	switch (nic_speed_source(nic)) {
	case SPEED_OVERRIDE:
		return nic->override_mbps;
	case SPEED_BOND:
		return nic->bond.mbps;
	default:
		return nic->rate_mbps;
	}
}

uint64_t nic_effective_mbps(const struct nic *nic)
{
	uint64_t link = nic_mbps(nic), pcie = pcie_mbps(nic->link);

	return pcie && pcie < link ? pcie : link;
}
