/* SPDX-License-Identifier: BSD-2-Clause */
/* The NUMA nodes, at two small files each however many CPUs there are. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "node/gather.h"
#include "node/sysfs.h"

#define SYS_NUMA "/sys/devices/system/node"
#define SYS_CPU "/sys/devices/system/cpu"

/* A node with memory alone is left out: nothing runs on it. */
static int add_numa(struct node *node, int id)
{
	struct numa_node *numa;
	struct cpuset cpus;
	char buf[4096];

	cpuset_parse(
		sysfs_text(buf, sizeof(buf), SYS_NUMA "/node%d/cpulist", id),
		&cpus);
	if (cpuset_is_empty(&cpus))
		return 0;

	numa = ARRAY_PUSH(node->numas, node->numa_count);
	if (!numa)
		return -FI_ENOMEM;
	numa->id = id;
	numa->cpus = cpus;
	numa->package = sysfs_int(SYS_CPU "/cpu%u/topology/physical_package_id",
				  cpuset_next(&cpus, 0));
	return 0;
}

int gather_numas(struct node *node)
{
	struct dir_list names;
	int ret = sysfs_list(&names, SYS_NUMA);

	for (size_t i = 0; !ret && i < names.count; i++) {
		struct span name = span_of(names.entries[i]->d_name);
		int id;

		if (span_skip(&name, "node") && span_to_int(name, &id))
			ret = add_numa(node, id);
	}
	sysfs_list_free(&names);
	return ret;
}
