/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/job/launcher.h"
#include "read/pci/function.h"
#include "read/pci/topology.h"
#include "read/pci/tree.h"
#include "read/read.h"
#include "read/sysfs.h"

static bool has_nic_plugged_in_since(const struct machine *machine,
				     const struct machine *earlier)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (machine->nics[i].addr != PCI_NONE &&
		    !machine_device(earlier, machine->nics[i].addr))
			return true;
	return false;
}

/* A running job's GPUs and rank stay, whatever it does to its environment. */
static void keep_devices(struct reader *reader, const struct machine *earlier,
			 const struct process *earlier_process)
{
	struct machine *machine = reader->machine;
	struct process *process = reader->process;

	*process = *earlier_process;
	process->gpus = reader_need(reader, array_copy(process->gpus,
						       process->gpu_count,
						       sizeof(pci_addr_t)));
	machine->gpus = reader_need(reader, array_copy(earlier->gpus,
						       earlier->gpu_count,
						       sizeof(struct gpu)));
	reader_need(reader, ARRAY_NEW(machine->devices, earlier->device_count));
	if (reader->resource_error)
		return;

	machine->gpu_count = earlier->gpu_count;
	machine->device_count = earlier->device_count;
	for (size_t i = 0; i < earlier->device_count; i++) {
		machine->devices[i].addr = earlier->devices[i].addr;
		machine->devices[i].is_data_direct =
			earlier->devices[i].is_data_direct;
	}
	machine->parts |= earlier->parts & (PART_DEVICES | PART_NUMBERING);
}

static void read_place(struct reader *reader, pci_addr_t addr)
{
	struct device *device = machine_device(reader->machine, addr);

	if (!device || device->located)
		return;
	device->located = true;
	device->place.numa =
		sysfs_int(reader, SYS_PCI "/%s/numa_node", pci_text(addr).text);

	/* Finding the GPUs has read most paths. */
	if (device->place.depth && device->place.depth < PLACE_MAX_DEPTH)
		return;
	if (!read_path_from_sysfs(reader, device))
		report_add(
			reader->reports, REPORT_UNKNOWN_LAYOUT,
			"use the manual policy",
			"the PCI tree is deeper than the limit of %d levels, "
			"so devices below that count as equally near",
			PLACE_MAX_DEPTH);
}

/* hwloc holds a lock around dlopen(), so it can hang a threaded host. */
static bool may_use_hwloc(enum tree_source tree)
{
	return tree == TREE_DEFAULT ? !process_may_have_threads() :
				      tree == TREE_HWLOC;
}

static void read_places(struct reader *reader,
			const struct read_request *request)
{
	struct machine *machine = reader->machine;

	if (request->parts & PART_DATA_DIRECT)
		read_data_direct(reader);
	read_place(reader, request->device);
	for (size_t i = 0;
	     request->parts & PART_EVERY_PLACE && i < machine->device_count;
	     i++)
		read_place(reader, machine->devices[i].addr);
	for (size_t i = 0; i < machine->gpu_count; i++)
		read_place(reader, machine->gpus[i].addr);
	for (size_t i = 0; i < machine->nic_count; i++) {
		read_place(reader, machine->nics[i].addr);
		read_place(reader, machine->nics[i].data_direct);
	}

	read_numas(reader);
	for (size_t i = 0; i < machine->device_count; i++)
		machine->devices[i].place.package = machine_package_of(
			machine, machine->devices[i].place.numa);

	if (may_use_hwloc(request->tree) && !reader->resource_error)
		read_paths_from_hwloc(machine);
	if (request->topology)
		reader_note(reader,
			    topology_apply_file(machine, request->topology,
						reader->reports));
}

void read_machine(struct reader *reader, const struct read_request *request)
{
	const struct machine *earlier = request->earlier_machine;
	struct machine *machine = reader->machine;
	unsigned int parts = request->parts;

	machine->provider = request->kind->provider;
	nic_kind_read(reader, request->kind);
	read_nic_functions(reader, parts & PART_PLACES);
	if (request->mark_not_in_provider)
		request->mark_not_in_provider(reader, request->arg);
	if (!machine->nic_count || !request->kind->uses_ip)
		parts &= ~(unsigned int) PART_NETWORKS;

	/* In a pod it matters which GPUs are the process's. */
	if (parts & PART_PLACES && machine_has_hidden_nic(machine))
		parts |= PART_NUMBERING;
	if (parts & (PART_NUMBERING | PART_PLACES))
		parts |= PART_DEVICES;

	if (earlier && earlier->parts & PART_DEVICES &&
	    !has_nic_plugged_in_since(machine, earlier)) {
		keep_devices(reader, earlier, request->earlier_process);
	} else if (parts & PART_DEVICES) {
		read_devices(reader);
		read_process(reader->process);
	}
	if (reader->resource_error)
		return;

	if (parts & ~machine->parts & PART_NUMBERING)
		read_numbering(reader);
	if (parts & PART_NETWORKS)
		read_addresses(reader);
	if (parts & PART_PLACES)
		read_places(reader, request);
	machine->parts |= parts | request->parts;
}
