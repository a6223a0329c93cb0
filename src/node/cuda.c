/* SPDX-License-Identifier: BSD-2-Clause */
/* NVIDIA's GPUs in CUDA's order. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "node/runtimes.h"
#include "node/sysfs.h"

#define PROC_GPUS "/proc/driver/nvidia/gpus"

/* Until a first CUDA program makes the device nodes, all GPUs are to be had. */
static bool has_device_nodes(const struct node *node)
{
	if (sysfs_exists("/dev/nvidiactl"))
		return true;
	for (size_t minor = 0; minor < node->gpu_count; minor++)
		if (sysfs_exists("/dev/nvidia%zu", minor))
			return true;
	return false;
}

static bool is_accessible(struct span info, bool check_device)
{
	int minor;

	if (!info.len || span_is(sysfs_field(info, "GPU Excluded"), "Yes") ||
	    span_is(sysfs_field(info, "Blacklisted"), "Yes"))
		return false;
	return !check_device ||
	       !span_to_int(sysfs_field(info, "Device Minor"), &minor) ||
	       sysfs_may_open("/dev/nvidia%d", minor);
}

static int list_accessible(struct node *node, struct unit_list *list)
{
	bool check_device = has_device_nodes(node);
	char buf[1024], first_model[128] = "";

	for (size_t i = 0; i < node->gpu_count; i++) {
		struct gpu *gpu = &node->gpus[i];
		struct span info, uuid, model;
		struct unit *unit;

		if (gpu->vendor != GPU_NVIDIA)
			continue;
		info = sysfs_text(buf, sizeof(buf), PROC_GPUS "/%s/information",
				  pci_text(gpu->addr).text);

		/* The driver prints question marks for what it has not read. */
		uuid = sysfs_field(info, "GPU UUID");
		if (!memchr(uuid.text, '?', uuid.len))
			span_copy(uuid, gpu->uuid, sizeof(gpu->uuid));
		if (!is_accessible(info, check_device))
			continue;

		unit = units_add(list, gpu->addr);
		if (!unit)
			return -FI_ENOMEM;
		memcpy(unit->uuid, gpu->uuid, sizeof(unit->uuid));

		model = sysfs_field(info, "Model");
		if (!model.len || span_is(model, "Unknown"))
			continue;
		if (!first_model[0])
			span_copy(model, first_model, sizeof(first_model));
		if (!span_is(model, first_model))
			list->doubt = NUMBERING_MIXED_MODELS;
	}
	return 0;
}

int cuda_list_units(struct node *node, struct unit_list *list)
{
	int ret = sysfs_exists(PROC_GPUS) ?
			  list_accessible(node, list) :
			  list_units_in_pci_order(node, GPU_NVIDIA, list);

	if (span_is(span_of(getenv("CUDA_DEVICE_ORDER")), "PCI_BUS_ID"))
		list->doubt = NUMBERING_SURE;
	units_select(list, getenv("CUDA_VISIBLE_DEVICES"), REPEAT_ENDS_LIST);
	return ret;
}
