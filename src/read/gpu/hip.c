/* SPDX-License-Identifier: BSD-2-Clause */
/* AMD's GPUs in HIP's order, which is that of the KFD topology. */
#include <inttypes.h>
#include <stdio.h>

#include "read/gpu/runtimes.h"
#include "read/sysfs.h"

#define KFD_NODES "/sys/devices/virtual/kfd/kfd/topology/nodes"

static uint64_t property(struct span properties, const char *name)
{
	struct span text = sysfs_field(properties, name);
	uint64_t value;

	return span_take_number(&text, 10, UINT64_MAX, &value) ? value : 0;
}

/* A partition's number stands in the function bits, or above bit 15. */
static pci_addr_t address_of(const struct machine *machine,
			     struct span properties)
{
	unsigned int location = (uint16_t) property(properties, "location_id");
	pci_addr_t addr = pci_addr((uint32_t) property(properties, "domain"),
				   location >> 8, location >> 3, location);

	return machine_gpu(machine, addr) ? addr : pci_card(addr);
}

static void add_kfd_node(struct reader *reader, const char *name,
			 bool check_device, struct visible *list)
{
	struct visible_gpu *gpu;
	struct span properties;
	uint64_t unique_id;
	char buf[4096];

	/* A CPU has no SIMDs, and a GPU outside our cgroup cannot be read. */
	properties = sysfs_text(reader, buf, sizeof(buf),
				KFD_NODES "/%s/properties", name);
	if (!property(properties, "simd_count"))
		return;
	if (check_device &&
	    !sysfs_may_open(reader, "/dev/dri/renderD%" PRIu64,
			    property(properties, "drm_render_minor")))
		return;

	gpu = reader_need(reader, visible_add(list, address_of(reader->machine,
							       properties)));
	unique_id = property(properties, "unique_id");
	if (gpu && unique_id)
		snprintf(gpu->uuid, sizeof(gpu->uuid), "GPU-%016" PRIx64,
			 unique_id);
}

static void list_gpus(struct reader *reader, struct visible *list)
{
	struct dir_list names = sysfs_list(reader, KFD_NODES);
	bool check_device = sysfs_exists(reader, "/dev/kfd") ||
			    sysfs_exists(reader, "/dev/dri");

	if (!names.count)
		runtime_list_in_pci_order(reader, GPU_AMD, list);
	for (size_t i = 0; i < names.count; i++)
		add_kfd_node(reader, names.entries[i]->d_name, check_device,
			     list);
	sysfs_list_free(&names);
}

static void select_gpus(struct reader *reader, struct visible *list)
{
	runtime_select(reader, list, "ROCR_VISIBLE_DEVICES", REPEAT_ENDS_LIST);
	visible_renumber(list);
	runtime_select(reader, list,
		       secure_getenv("HIP_VISIBLE_DEVICES") ?
			       "HIP_VISIBLE_DEVICES" :
			       "CUDA_VISIBLE_DEVICES",
		       REPEAT_IS_SKIPPED);
}

const struct runtime hip_runtime = {list_gpus, select_gpus};
