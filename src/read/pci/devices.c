/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI functions, and which of them are GPUs. */
#include <limits.h>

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

/* Bridges, NICs and the hundreds of a processor's own functions. */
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

/* One link names a whole chain of them, which spares reading their classes. */
static void mark_bridges_above(struct reader *reader, pci_addr_t addr,
			       bool *is_bridge)
{
	const struct machine *machine = reader->machine;
	struct span link, part;
	char buf[PATH_MAX];

	link = sysfs_link(reader, buf, sizeof(buf), SYS_PCI "/%s",
			  pci_text(addr).text);
	while (span_next(&link, "/", &part)) {
		const struct device *above;
		pci_addr_t hop;

		if (!pci_parse(part, &hop) || hop == addr)
			continue;
		above = machine_device(machine, hop);
		if (above)
			is_bridge[above - machine->devices] = true;
	}
}

static void list_functions(struct reader *reader)
{
	struct dir_list names = sysfs_list(reader, SYS_PCI);
	struct machine *machine = reader->machine;

	reader_need(reader, ARRAY_NEW(machine->devices, names.count));
	for (size_t i = 0; machine->devices && i < names.count; i++)
		machine->device_count += pci_parse(
			span_of(names.entries[i]->d_name),
			&machine->devices[machine->device_count].addr);
	sysfs_list_free(&names);
	machine_sort(machine);
}

void read_devices(struct reader *reader)
{
	struct machine *machine = reader->machine;
	bool *is_bridge;

	list_functions(reader);
	if (!reader_need(reader, ARRAY_NEW(is_bridge, machine->device_count)))
		return;

	/* From the last: a bridge has a lower bus than what is below it. */
	for (size_t i = machine->device_count; i--;) {
		size_t gpus = machine->gpu_count;

		if (!is_bridge[i])
			identify(reader, &machine->devices[i]);
		if (machine->gpu_count > gpus)
			mark_bridges_above(reader, machine->devices[i].addr,
					   is_bridge);
	}
	free(is_bridge);
	machine_sort(machine);
}
