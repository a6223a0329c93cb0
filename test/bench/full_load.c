/* SPDX-License-Identifier: BSD-2-Clause */
/* The baseline: one whole hwloc topology, with its I/O devices. */
#include <stdio.h>
#include <stdlib.h>
#include <hwloc.h>

#include "base/array.h"
#include "clock.h"

int main(void)
{
	/* They would time the host's X server and GPUs, not the node. */
	static const char *const host_components[] = {
		"gl", "opencl", "cuda", "nvml", "rsmi", "levelzero"};
	double start = now_ms();
	hwloc_topology_t topology;

	if (hwloc_topology_init(&topology))
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(host_components); i++)
		hwloc_topology_set_components(
			topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
			host_components[i]);
	if (hwloc_topology_set_io_types_filter(topology,
					       HWLOC_TYPE_FILTER_KEEP_ALL) ||
	    hwloc_topology_load(topology))
		return EXIT_FAILURE;
	printf("first=%f\n", now_ms() - start);
	hwloc_topology_destroy(topology);
	return EXIT_SUCCESS;
}
