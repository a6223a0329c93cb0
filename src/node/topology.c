/* SPDX-License-Identifier: BSD-2-Clause */
/* Fitting a topology file to the live machine. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/file.h"
#include "node/topology.h"

#define IGNORED "topology file %s is ignored: "

/* NCCL files a NIC under function 0 of its card. */
static const struct place *place_in(const struct topology *topology,
				    pci_addr_t addr)
{
	const struct place *of_card = NULL;

	for (size_t i = 0; i < topology->count; i++) {
		if (topology->devices[i].addr == addr)
			return &topology->devices[i].place;
		if (topology->devices[i].addr == pci_card(addr))
			of_card = &topology->devices[i].place;
	}
	return of_card;
}

static bool node_has_card(const struct node *node, pci_addr_t addr)
{
	for (unsigned int function = 0; function < 8; function++)
		if (node_device(node, pci_card(addr) | function))
			return true;
	return false;
}

static pci_addr_t first_not_on_node(const struct node *node,
				    const struct topology *topology)
{
	for (size_t i = 0; i < topology->count; i++)
		if (topology->devices[i].is_gpu_or_nic &&
		    !node_has_card(node, topology->devices[i].addr))
			return topology->devices[i].addr;
	return PCI_NONE;
}

/*
 * A file may omit devices, and a machine may have lost one.  When each has
 * what the other lacks, they are different machines.
 */
static bool fits(const struct node *node, const struct topology *topology,
		 bool has_extra)
{
	size_t gpus = 0, nics = 0;

	for (size_t i = 0; i < node->gpu_count; i++)
		gpus += place_in(topology, node->gpus[i].addr) != NULL;
	for (size_t i = 0; i < node->nic_count; i++)
		nics += place_in(topology, node->nics[i].addr) ||
			place_in(topology, node->nics[i].physfn);

	if (has_extra)
		return nics && gpus == node->gpu_count;
	return gpus || nics;
}

static void move(struct node *node, pci_addr_t addr, const struct place *place)
{
	struct device *device = node_device(node, addr);
	int live_package;

	if (!device || !place)
		return;
	if (!device->live.depth)
		device->live = device->place;
	device->place = *place;
	device->located = place->numa != UNKNOWN;
	live_package = node_package_of(node, place->numa);
	if (live_package != UNKNOWN)
		device->place.package = live_package;
}

void topology_apply(struct node *node, const struct topology *topology,
		    const char *path, struct report *report)
{
	pci_addr_t extra = first_not_on_node(node, topology);

	if (!fits(node, topology, extra != PCI_NONE)) {
		report_line(report, REPORT_WARN_JOB,
			    IGNORED "it is for another machine, as its GPUs "
				    "and NICs are not this one's; use the file "
				    "for this machine type",
			    path);
		return;
	}
	if (extra != PCI_NONE)
		report_line(report, REPORT_WARN_JOB,
			    "topology file %s lists %s, which this machine "
			    "lacks; the rest applies, but check that it is the "
			    "file for this machine type",
			    path, pci_text(extra).text);

	for (size_t i = 0; i < node->device_count; i++)
		move(node, node->devices[i].addr,
		     place_in(topology, node->devices[i].addr));

	/* A virtual function that the file omits is where its parent is. */
	for (size_t i = 0; i < node->nic_count; i++)
		if (!place_in(topology, node->nics[i].addr))
			move(node, node->nics[i].addr,
			     place_in(topology, node->nics[i].physfn));
	node->placed_by_file = true;
}

int topology_apply_file(struct node *node, const char *path,
			struct report *report)
{
	struct topology topology;
	struct file_text xml;
	int ret = file_read(path, TOPOLOGY_MAX_MIB, &xml);

	if (ret == -FI_ENOMEM)
		return ret;
	if (ret) {
		report_line(report, REPORT_WARN_JOB,
			    IGNORED "%s; check FI_VERBS_NIC_AFFINITY_TOPOLOGY "
				    "and NCCL_TOPO_FILE",
			    path, file_error(ret, TOPOLOGY_MAX_MIB).text);
		return 0;
	}

	ret = topology_parse((struct span){xml.data, xml.len}, &topology);
	if (!ret)
		topology_apply(node, &topology, path, report);
	else if (ret == -FI_EINVAL)
		report_line(report, REPORT_WARN_JOB,
			    IGNORED "%s; get a fresh copy", path,
			    topology.error);
	free(topology.devices);
	free(xml.data);
	return ret == -FI_ENOMEM ? ret : 0;
}
