/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI tree, from hwloc.  No other file calls it. */
#include "config.h"

#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "node/gather.h"

#if HAVE_HWLOC

#include <sys/mman.h>
#include <hwloc.h>

/* Several times the heap that a load takes. */
#define ROOM_TO_LOAD (2 << 20)

static const char *const unwanted_components[] = {
	/* Nine tenths of a full load, for facts that numa.c gets cheaply. */
	"linux:cpu", "pci",
	/* It rebinds the calling thread. */
	"x86",
	/* They start GPU runtimes or dial X displays. */
	"cuda", "nvml", "rsmi", "opencl", "levelzero", "gl"};

static int load(hwloc_topology_t topology)
{
	/* This fails, harmlessly, for a component that was not built. */
	for (size_t i = 0; i < ARRAY_SIZE(unwanted_components); i++)
		hwloc_topology_set_components(
			topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
			unwanted_components[i]);

	return hwloc_topology_set_flags(
		       topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	       hwloc_topology_set_io_types_filter(topology,
						  HWLOC_TYPE_FILTER_KEEP_ALL) ||
	       hwloc_topology_set_type_filter(topology, HWLOC_OBJ_OS_DEVICE,
					      HWLOC_TYPE_FILTER_KEEP_NONE) ||
	       hwloc_topology_load(topology);
}

static pci_addr_t address_of(const struct hwloc_obj *obj)
{
	const struct hwloc_bridge_attr_s *bridge = &obj->attr->bridge;
	const struct hwloc_pcidev_attr_s *pci = &obj->attr->pcidev;

	if (obj->type == HWLOC_OBJ_BRIDGE) {
		if (bridge->upstream_type == HWLOC_OBJ_BRIDGE_HOST)
			return pci_host_bridge(
				bridge->downstream.pci.domain,
				bridge->downstream.pci.secondary_bus);
		pci = &bridge->upstream.pci;
	}
	return pci_addr(pci->domain, pci->bus, pci->dev, pci->func);
}

/* By parent links: hwloc's ancestor helpers crash on uneven PCI trees. */
static void copy_path(const struct hwloc_obj *obj, struct place *place)
{
	const struct hwloc_obj *up;
	size_t depth = 0;

	for (up = obj->parent; up && up->type == HWLOC_OBJ_BRIDGE;
	     up = up->parent)
		depth++;
	if (depth > PLACE_MAX_DEPTH)
		return;

	place->depth = depth;
	for (up = obj->parent; depth; up = up->parent)
		place->path[--depth] = address_of(up);
}

static void copy_paths(hwloc_topology_t topology, hwloc_obj_type_t type,
		       struct node *node)
{
	hwloc_obj_t obj = NULL;

	while ((obj = hwloc_get_next_obj_by_type(topology, type, obj))) {
		struct device *device = node_device(node, address_of(obj));

		if (device)
			copy_path(obj, &device->place);
	}
}

/* These replace the machine or drop its PCI tree, and a program cannot opt out.
 */
static const char *steering_variable(void)
{
	static const char *const variables[] = {
		"HWLOC_FSROOT", "HWLOC_SYNTHETIC", "HWLOC_XMLFILE",
		"HWLOC_COMPONENTS"};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (getenv(variables[i]))
			return variables[i];
	return NULL;
}

static void warn_if_nic_is_missing(const struct node *node,
				   struct report *report)
{
	const char *variable = steering_variable();

	/* hwloc omits the domains above ffff by design. */
	for (const struct nic *nic = node->nics;
	     nic < node->nics + node->nic_count; nic++) {
		if (nic->addr > UINT32_MAX ||
		    node_place(node, nic->addr)->depth)
			continue;
		report_line(report, REPORT_WARN_JOB,
			    "the PCI tree from hwloc lacks %s, so only NUMA "
			    "nodes are compared; check %s",
			    nic->name,
			    variable ? variable : "what lstopo says");
		return;
	}
}

bool node_can_place(struct report *report)
{
	unsigned int loaded = hwloc_get_api_version() >> 16;

	/* The host program's own hwloc may stand in for the one we linked. */
	if (loaded == HWLOC_API_VERSION >> 16)
		return true;
	report_line(report, REPORT_WARN_JOB,
		    "the auto policy needs hwloc %d, but this program has "
		    "loaded hwloc %u; use the manual policy",
		    HWLOC_API_VERSION >> 16, loaded);
	return false;
}

/* hwloc crashes if an allocation fails, so it must not start short of memory.
 */
static bool has_room_to_load(void)
{
	void *room = mmap(NULL, ROOM_TO_LOAD, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return room != MAP_FAILED && !munmap(room, ROOM_TO_LOAD);
}

int gather_tree(struct node *node, struct report *report)
{
	hwloc_topology_t topology;
	int ret = 0;

	if (!has_room_to_load() || hwloc_topology_init(&topology))
		return -FI_ENOMEM;

	/* hwloc's plugins have just taken much address space. */
	if (!has_room_to_load()) {
		ret = -FI_ENOMEM;
	} else if (!load(topology)) {
		copy_paths(topology, HWLOC_OBJ_PCI_DEVICE, node);
		copy_paths(topology, HWLOC_OBJ_BRIDGE, node);
	}
	if (!ret)
		warn_if_nic_is_missing(node, report);
	hwloc_topology_destroy(topology);
	return ret;
}

#else

bool node_can_place(struct report *report)
{
	report_line(report, REPORT_WARN_JOB,
		    "the auto policy needs hwloc, and nicaff was built without "
		    "it; rebuild with hwloc, or use the manual policy");
	return false;
}

int gather_tree(struct node *node, struct report *report)
{
	(void) node;
	(void) report;
	return -FI_ENOSYS;
}

#endif
