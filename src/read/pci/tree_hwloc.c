/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI tree from hwloc.  No other file calls it. */
#include "config.h"

#include "read/pci/tree.h"

#if HAVE_HWLOC

#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <hwloc.h>

#include "read/library.h"

#define HWLOC_2_FILE "libhwloc.so.15"

/* Several times what a load takes on the largest machine, with its plugins. */
#define ROOM_TO_LOAD (256 << 20)

#define FUNCTION(name)                                                         \
	__typeof__(name) *name /* NOLINT(bugprone-macro-parentheses) */

struct hwloc {
	FUNCTION(hwloc_get_api_version);
	FUNCTION(hwloc_topology_init);
	FUNCTION(hwloc_topology_set_components);
	FUNCTION(hwloc_topology_set_flags);
	FUNCTION(hwloc_topology_set_io_types_filter);
	FUNCTION(hwloc_topology_set_type_filter);
	FUNCTION(hwloc_topology_load);
	FUNCTION(hwloc_topology_destroy);
	FUNCTION(hwloc_get_obj_by_depth);
};

static bool bind_hwloc(struct hwloc *hwloc)
{
	static const struct symbol symbols[] = {
		SYMBOL(struct hwloc, hwloc_get_api_version),
		SYMBOL(struct hwloc, hwloc_topology_init),
		SYMBOL(struct hwloc, hwloc_topology_set_components),
		SYMBOL(struct hwloc, hwloc_topology_set_flags),
		SYMBOL(struct hwloc, hwloc_topology_set_io_types_filter),
		SYMBOL(struct hwloc, hwloc_topology_set_type_filter),
		SYMBOL(struct hwloc, hwloc_topology_load),
		SYMBOL(struct hwloc, hwloc_topology_destroy),
		SYMBOL(struct hwloc, hwloc_get_obj_by_depth),
	};
	unsigned int (*hosts_version)(void);

	/* The library's calls to itself would reach the host's other hwloc. */
	if (library_bind(NULL, SYMBOLS_OF_FILE, symbols, 1, &hosts_version) &&
	    hosts_version() >> 16 != HWLOC_API_VERSION >> 16)
		return false;
	return library_bind(HWLOC_2_FILE, SYMBOLS_OF_FILE, symbols,
			    ARRAY_SIZE(symbols), hwloc) &&
	       hwloc->hwloc_get_api_version() >> 16 == HWLOC_API_VERSION >> 16;
}

static bool load(const struct hwloc *hwloc, hwloc_topology_t topology)
{
	static const char *const unwanted[] = {
		/* Nine tenths of a load, for facts that numa.c gets cheaply. */
		"linux:cpu", "pci",
		/* It rebinds the calling thread. */
		"x86",
		/* They start GPU runtimes or dial X displays. */
		"cuda", "nvml", "rsmi", "opencl", "levelzero", "gl"};

	/* This fails, harmlessly, for a component that was not built. */
	for (size_t i = 0; i < ARRAY_SIZE(unwanted); i++)
		hwloc->hwloc_topology_set_components(
			topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
			unwanted[i]);

	return !hwloc->hwloc_topology_set_flags(
		       topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) &&
	       !hwloc->hwloc_topology_set_io_types_filter(
		       topology, HWLOC_TYPE_FILTER_KEEP_ALL) &&
	       !hwloc->hwloc_topology_set_type_filter(
		       topology, HWLOC_OBJ_OS_DEVICE,
		       HWLOC_TYPE_FILTER_KEEP_NONE) &&
	       !hwloc->hwloc_topology_load(topology);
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

	/* hwloc leaves out, in silence, a bridge that it failed to read. */
	if (depth > PLACE_MAX_DEPTH || (place->depth && depth != place->depth))
		return;

	place->depth = depth;
	for (up = obj->parent; depth; up = up->parent)
		place->path[--depth] = address_of(up);
}

static void copy_paths(const struct hwloc_obj *first, struct machine *machine)
{
	for (const struct hwloc_obj *obj = first; obj; obj = obj->next_cousin) {
		struct device *device =
			machine_device(machine, address_of(obj));

		if (device && device->located)
			copy_path(obj, &device->place);
	}
}

/* These replace the machine, and hwloc trusts what they lead to. */
static bool is_steered(void)
{
	static const char *const variables[] = {
		"HWLOC_FSROOT", "HWLOC_SYNTHETIC", "HWLOC_XMLFILE",
		"HWLOC_CPUID_PATH"};
	struct span rest = span_of(getenv("HWLOC_COMPONENTS")), component;

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (getenv(variables[i]))
			return true;
	while (span_next(&rest, ",", &component))
		if (!span_skip(&component, "-"))
			return true;
	return false;
}

/* hwloc omits these, and may say so on the job's standard error. */
static bool has_wide_domain(const struct machine *machine)
{
	return machine->device_count &&
	       machine->devices[machine->device_count - 1].addr > UINT32_MAX;
}

/*
 * hwloc crashes if an allocation fails.  After mlockall(MCL_FUTURE), which
 * makes the madvise() fail, it would pin tens of megabytes of libraries.
 */
static bool has_room_to_load(void)
{
	void *room = mmap(NULL, ROOM_TO_LOAD, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	bool usable;

	if (room == MAP_FAILED)
		return false;
	usable = !madvise(room, ROOM_TO_LOAD, MADV_DONTNEED) &&
		 !mprotect(room, ROOM_TO_LOAD, PROT_READ | PROT_WRITE);
	munmap(room, ROOM_TO_LOAD);
	return usable;
}

void read_paths_from_hwloc(struct machine *machine)
{
	/*
	 * hwloc holds a lock of its own while it waits for the loader's.  A
	 * second thread may have that one, and a forked child neither.
	 */
	static atomic_flag in_use = ATOMIC_FLAG_INIT;
	hwloc_topology_t topology;
	struct hwloc hwloc;

	if (getauxval(AT_SECURE) || is_steered() || has_wide_domain(machine) ||
	    !has_room_to_load() || atomic_flag_test_and_set(&in_use))
		return;

	if (bind_hwloc(&hwloc) && !hwloc.hwloc_topology_init(&topology)) {
		if (load(&hwloc, topology))
			copy_paths(hwloc.hwloc_get_obj_by_depth(
					   topology,
					   HWLOC_TYPE_DEPTH_PCI_DEVICE, 0),
				   machine);
		hwloc.hwloc_topology_destroy(topology);
	}
	atomic_flag_clear(&in_use);
}

#else

void read_paths_from_hwloc(struct machine *machine)
{
	(void) machine;
}

#endif
