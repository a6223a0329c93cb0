/* SPDX-License-Identifier: BSD-2-Clause */
/* AMD's GPUs in HIP's order, which is that of the KFD topology. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "node/runtimes.h"
#include "node/sysfs.h"

#define KFD_NODES "/sys/devices/virtual/kfd/kfd/topology/nodes"

static uint64_t property(struct span properties, const char *name)
{
	struct span text = sysfs_field(properties, name);
	uint64_t value;

	return span_take_number(&text, 10, UINT64_MAX, &value) ? value : 0;
}

/* A partition's number stands in the function bits, or above bit 15. */
static pci_addr_t address_of(const struct node *node, struct span properties)
{
	unsigned int location = (uint16_t) property(properties, "location_id");
	pci_addr_t addr = pci_addr((uint32_t) property(properties, "domain"),
				   location >> 8, location >> 3, location);

	return node_gpu(node, addr) ? addr : pci_card(addr);
}

static int add_kfd_node(const struct node *node, const char *name,
			bool check_device, struct unit_list *list)
{
	struct span properties;
	struct unit *unit;
	uint64_t unique_id;
	char buf[4096];

	/* A CPU has no SIMDs, and a GPU outside our cgroup cannot be read. */
	properties =
		sysfs_text(buf, sizeof(buf), KFD_NODES "/%s/properties", name);
	if (!property(properties, "simd_count"))
		return 0;
	if (check_device &&
	    !sysfs_may_open("/dev/dri/renderD%" PRIu64,
			    property(properties, "drm_render_minor")))
		return 0;

	unit = units_add(list, address_of(node, properties));
	if (!unit)
		return -FI_ENOMEM;
	unique_id = property(properties, "unique_id");
	if (unique_id)
		snprintf(unit->uuid, sizeof(unit->uuid), "GPU-%016" PRIx64,
			 unique_id);
	return 0;
}

int hip_list_units(struct node *node, struct unit_list *list)
{
	bool check_device =
		sysfs_exists("/dev/kfd") || sysfs_exists("/dev/dri");
	const char *hip_list = getenv("HIP_VISIBLE_DEVICES");
	struct dir_list names;
	int ret = sysfs_list(&names, KFD_NODES);

	if (!ret && !names.count)
		ret = list_units_in_pci_order(node, GPU_AMD, list);
	for (size_t i = 0; !ret && i < names.count; i++)
		ret = add_kfd_node(node, names.entries[i]->d_name, check_device,
				   list);
	sysfs_list_free(&names);

	units_select(list, getenv("ROCR_VISIBLE_DEVICES"), REPEAT_ENDS_LIST);
	units_renumber(list);
	units_select(list, hip_list ? hip_list : getenv("CUDA_VISIBLE_DEVICES"),
		     REPEAT_IS_SKIPPED);
	return ret;
}
