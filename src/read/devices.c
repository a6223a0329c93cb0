/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI functions, and which of them are GPUs. */
#include "read/sysfs.h"

#define CLASS_NETWORK 0x02
#define CLASS_DISPLAY 0x03
#define CLASS_BRIDGE 0x06
#define CLASS_COUNTERS 0x11
#define CLASS_ACCELERATOR 0x12
#define CLASS_INSTRUMENTATION 0x13
#define SUBCLASS_VGA 0x0300
#define SUBCLASS_OTHER_PERIPHERAL 0x0880

#define DEVICE_DATA_DIRECT 0x2100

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

/* Bridges, NICs and a processor's own functions, of which there are hundreds.
 */
static bool needs_no_closer_look(int subclass)
{
	return subclass >> 8 == CLASS_BRIDGE ||
	       subclass >> 8 == CLASS_NETWORK ||
	       subclass >> 8 == CLASS_COUNTERS ||
	       subclass >> 8 == CLASS_INSTRUMENTATION ||
	       subclass == SUBCLASS_OTHER_PERIPHERAL;
}

static int read_id(struct reader *reader, pci_addr_t addr, const char *file)
{
	return sysfs_int(reader, SYS_PCI "/%s/%s", pci_text(addr).text, file);
}

/* Intel's integrated graphics, and the ATI ES1000 on older server boards. */
static bool only_drives_a_console(struct reader *reader, pci_addr_t addr,
				  int pci_vendor)
{
	if (pci_vendor == 0x8086)
		return addr == pci_addr(0, 0, 2, 0);
	return pci_vendor == 0x1002 &&
	       read_id(reader, addr, "device") == 0x515e;
}

static void identify(struct reader *reader, struct device *device)
{
	int subclass = read_id(reader, device->addr, "class") / 0x100,
	    pci_vendor;
	struct machine *machine = reader->machine;

	if (needs_no_closer_look(subclass))
		return;
	pci_vendor = read_id(reader, device->addr, "vendor");
	device->is_data_direct =
		pci_vendor == PCI_VENDOR_MELLANOX &&
		read_id(reader, device->addr, "device") == DEVICE_DATA_DIRECT;
	if (subclass == SUBCLASS_VGA &&
	    only_drives_a_console(reader, device->addr, pci_vendor))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(gpu_kinds); i++) {
		struct gpu *gpu;

		if (gpu_kinds[i].base_class != subclass >> 8 ||
		    gpu_kinds[i].pci_vendor != pci_vendor)
			continue;
		gpu = READER_PUSH(reader, machine->gpus, machine->gpu_count);
		if (gpu)
			*gpu = (struct gpu){.addr = device->addr,
					    .vendor = gpu_kinds[i].vendor};
	}
}

void read_devices(struct reader *reader)
{
	struct dir_list names = sysfs_list(reader, SYS_PCI);
	struct machine *machine = reader->machine;

	reader_need(reader, ARRAY_NEW(machine->devices, names.count));
	for (size_t i = 0; machine->devices && i < names.count; i++) {
		struct device *device =
			&machine->devices[machine->device_count];

		if (!pci_parse(span_of(names.entries[i]->d_name),
			       &device->addr))
			continue;
		machine->device_count++;
		identify(reader, device);
	}
	sysfs_list_free(&names);
	machine_sort(machine);
}
