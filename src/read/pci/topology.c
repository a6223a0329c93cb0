/* SPDX-License-Identifier: BSD-2-Clause */
/* Fitting a topology file to the machine. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "read/pci/topology.h"

#define IGNORED "topology file %s is ignored: "

/* NCCL files a NIC under function 0 of its card. */
static const struct topology_device *find(const struct topology *topology,
					  pci_addr_t addr)
{
	const struct topology_device *of_card = NULL;

	for (size_t i = 0; i < topology->count; i++) {
		if (topology->devices[i].addr == addr)
			return &topology->devices[i];
		if (topology->devices[i].addr == pci_card(addr))
			of_card = &topology->devices[i];
	}
	return of_card;
}

static bool has_card(const struct machine *machine, pci_addr_t addr)
{
	for (unsigned int function = 0; function < 8; function++)
		if (machine_device(machine, pci_card(addr) | function))
			return true;
	return false;
}

static pci_addr_t first_absent(const struct machine *machine,
			       const struct topology *topology)
{
	for (size_t i = 0; i < topology->count; i++)
		if (topology->devices[i].is_gpu_or_nic &&
		    !has_card(machine, topology->devices[i].addr))
			return topology->devices[i].addr;
	return PCI_NONE;
}

/*
 * A file may omit devices, and a machine may have lost one.  When each has
 * what the other lacks, they are different machines.
 */
static bool fits(const struct machine *machine, const struct topology *topology,
		 bool has_extra)
{
	size_t gpus = 0, nics = 0;

	for (size_t i = 0; i < machine->gpu_count; i++)
		gpus += find(topology, machine->gpus[i].addr) != NULL;
	for (size_t i = 0; i < machine->nic_count; i++)
		nics += find(topology, machine->nics[i].addr) ||
			find(topology, machine->nics[i].physfn);

	if (has_extra)
		return nics && gpus == machine->gpu_count;
	return gpus || nics;
}

/* Of several NUMA nodes, the one that has CPUs: the others are memory. */
static int numa_of(const struct machine *machine,
		   const struct topology_device *entry)
{
	int numa = entry->place.numa;

	for (int id = 0; id < 64; id++) {
		if (!(entry->numas >> id & 1) || !machine_numa(machine, id))
			continue;
		if (numa != UNKNOWN)
			return UNKNOWN;
		numa = id;
	}
	return numa;
}

static void move(struct machine *machine, pci_addr_t addr,
		 const struct topology_device *entry)
{
	struct device *device = machine_device(machine, addr);
	struct place place;

	if (!device || !device->located || !entry)
		return;
	place = entry->place;
	place.numa = numa_of(machine, entry);
	if (place.numa == UNKNOWN)
		place.numa = device->place.numa;
	if (machine_package_of(machine, place.numa) != UNKNOWN)
		place.package = machine_package_of(machine, place.numa);
	if (!device->live.depth)
		device->live = device->place;
	device->place = place;
}

void topology_apply(struct machine *machine, const struct topology *topology,
		    const char *path, struct reports *reports)
{
	pci_addr_t extra = first_absent(machine, topology);

	if (!fits(machine, topology, extra != PCI_NONE)) {
		report_add(reports, REPORT_BAD_SETTING,
			   "use the file for this machine type",
			   IGNORED "it is for another machine, as its GPUs "
				   "and NICs are not this one's",
			   path);
		return;
	}
	if (extra != PCI_NONE)
		report_add(
			reports, REPORT_BAD_SETTING,
			"the rest applies, but check that it is the file for "
			"this machine type",
			"topology file %s lists %s, which this machine lacks",
			path, pci_text(extra).text);

	for (size_t i = 0; i < machine->device_count; i++)
		if (machine->devices[i].located)
			move(machine, machine->devices[i].addr,
			     find(topology, machine->devices[i].addr));

	/* A virtual function that the file omits is where its parent is. */
	for (size_t i = 0; i < machine->nic_count; i++)
		if (!find(topology, machine->nics[i].addr))
			move(machine, machine->nics[i].addr,
			     find(topology, machine->nics[i].physfn));
	machine->placed_by_file = true;
}

int topology_apply_file(struct machine *machine, const struct kept_file *file,
			struct reports *reports)
{
	struct topology topology;
	int ret;

	if (file->error)
		return 0;

	ret = topology_parse(file_span(file->text), &topology);
	if (!ret)
		topology_apply(machine, &topology, file->path, reports);
	else if (ret == -FI_EINVAL)
		report_add(reports, REPORT_BAD_SETTING, "get a fresh copy",
			   IGNORED "%s", file->path, topology.error);
	free(topology.devices);
	return ret == -FI_ENOMEM ? ret : 0;
}
