/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI functions, and which of them are GPUs. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "node/gather.h"
#include "node/sysfs.h"

#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12
#define CLASS_VGA 0x0300

/* The vendor counts too: a BMC has a display class, and an NPU is no GPU. */
static const struct {
	int base_class;
	int pci_vendor;
	enum gpu_vendor vendor;
} gpu_kinds[] = {
	{CLASS_DISPLAY, 0x10de, GPU_NVIDIA},
	{CLASS_DISPLAY, 0x1002, GPU_AMD},
	{CLASS_ACCELERATOR, 0x1002, GPU_AMD},
	{CLASS_ACCELERATOR, 0x1da3, GPU_HABANA},
	{CLASS_DISPLAY, 0x8086, GPU_INTEL},
};

/* Intel's integrated graphics, and the ATI ES1000 on older server boards. */
static bool only_drives_a_console(pci_addr_t addr, int pci_vendor,
				  int class_code, const char *name)
{
	if (class_code >> 8 != CLASS_VGA)
		return false;
	if (pci_vendor == 0x8086)
		return addr == pci_addr(0, 0, 2, 0);
	return pci_vendor == 0x1002 &&
	       sysfs_int(SYS_PCI "/%s/device", name) == 0x515e;
}

static int add_if_gpu(struct node *node, pci_addr_t addr, const char *name)
{
	int class_code = sysfs_int(SYS_PCI "/%s/class", name);
	int base_class = class_code / 0x10000, pci_vendor;

	if (base_class != CLASS_DISPLAY && base_class != CLASS_ACCELERATOR)
		return 0;
	pci_vendor = sysfs_int(SYS_PCI "/%s/vendor", name);
	if (only_drives_a_console(addr, pci_vendor, class_code, name))
		return 0;

	for (size_t i = 0; i < ARRAY_SIZE(gpu_kinds); i++) {
		struct gpu *gpu;

		if (gpu_kinds[i].base_class != base_class ||
		    gpu_kinds[i].pci_vendor != pci_vendor)
			continue;
		gpu = ARRAY_PUSH(node->gpus, node->gpu_count);
		if (!gpu)
			return -FI_ENOMEM;
		gpu->addr = addr;
		gpu->vendor = gpu_kinds[i].vendor;
	}
	return 0;
}

int gather_devices(struct node *node)
{
	struct dir_list names;
	int ret = sysfs_list(&names, SYS_PCI);

	if (names.count) {
		node->devices = calloc(names.count, sizeof(*node->devices));
		if (!node->devices)
			ret = -FI_ENOMEM;
	}
	for (size_t i = 0; !ret && i < names.count; i++) {
		struct device *device = &node->devices[node->device_count];
		const char *name = names.entries[i]->d_name;

		if (!pci_parse(span_of(name), &device->addr))
			continue;
		device->place.numa = device->place.package = UNKNOWN;
		node->device_count++;
		ret = add_if_gpu(node, device->addr, name);
	}
	sysfs_list_free(&names);
	node_sort(node);
	return ret;
}
