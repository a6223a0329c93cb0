/* SPDX-License-Identifier: BSD-2-Clause */
/* The NUMA nodes, at two small files each however many CPUs there are. */
#include "read/sysfs.h"

#define SYS_NUMA "/sys/devices/system/node"
#define SYS_CPU "/sys/devices/system/cpu"

/* Whether its CPUs could be read.  One with memory alone is left out. */
static bool add_numa(struct reader *reader, int id)
{
	struct file_text list =
		sysfs_whole(reader, SYS_NUMA "/node%d/cpulist", id);
	struct machine *machine = reader->machine;
	struct numa_node *numa;
	struct cpuset cpus;
	bool readable =
		cpuset_parse(span_trim(file_span(list)), &cpus) && list.data;

	free(list.data);
	if (cpuset_is_empty(&cpus))
		return readable;

	numa = READER_PUSH(reader, machine->numas, machine->numa_count);
	if (numa) {
		numa->id = id;
		numa->cpus = cpus;
		numa->package = sysfs_int(
			reader, SYS_CPU "/cpu%u/topology/physical_package_id",
			cpuset_next(&cpus, 0));
	}
	return true;
}

/* A kernel without NUMA has no such folder, and then no device names a node. */
static bool devices_name_several(struct reader *reader)
{
	const struct machine *machine = reader->machine;

	for (size_t i = 0; i < machine->device_count; i++)
		if (machine->devices[i].located &&
		    machine->devices[i].place.numa > 0)
			return true;
	return false;
}

void read_numas(struct reader *reader)
{
	struct dir_list names = sysfs_list(reader, SYS_NUMA);
	bool readable = true;

	for (size_t i = 0; i < names.count; i++) {
		struct span name = span_of(names.entries[i]->d_name);
		int id;

		if (span_skip(&name, "node") && span_to_int(name, &id))
			readable &= add_numa(reader, id);
	}
	sysfs_list_free(&names);

	if (!readable ||
	    (!reader->machine->numa_count && devices_name_several(reader)))
		report_add(reader->reports, REPORT_UNKNOWN_LAYOUT,
			   "show that folder to this process",
			   SYS_NUMA
			   " is masked or garbled, or has more than the "
			   "limit of %d CPUs, so distances to CPUs and "
			   "sockets are unknown",
			   CPUSET_MAX);
}
