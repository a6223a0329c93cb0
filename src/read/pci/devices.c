/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI functions, and which of them are GPUs. */
#include "read/pci/tree.h"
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

/* A server processor has hundreds of these, up to eight to a PCI device. */
static bool is_processors_own(int subclass)
{
	return subclass >> 8 == CLASS_COUNTERS ||
	       subclass == SUBCLASS_OTHER_PERIPHERAL;
}

static bool needs_no_closer_look(int subclass)
{
	return subclass >> 8 == CLASS_BRIDGE ||
	       subclass >> 8 == CLASS_NETWORK ||
	       subclass >> 8 == CLASS_INSTRUMENTATION ||
	       is_processors_own(subclass);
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

static void identify(struct reader *reader, struct device *device, int subclass)
{
	struct machine *machine = reader->machine;
	int pci_vendor;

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

/* One link names a whole chain of bridges, whose classes need no reading. */
static void settle_bridges_above(struct reader *reader, struct device *device,
				 bool *is_settled)
{
	const struct machine *machine = reader->machine;

	if (!device->place.depth)
		read_path_from_sysfs(reader, device);
	for (size_t i = 0; i < device->place.depth; i++) {
		const struct device *above =
			machine_device(machine, device->place.path[i]);

		if (above)
			is_settled[above - machine->devices] = true;
	}
}

/* A Gaudi is an RDMA device too, and Intel makes both kinds of card. */
static bool may_be_gpu(const struct nic *nic)
{
	for (size_t i = 0; i < ARRAY_SIZE(gpu_kinds); i++)
		if (nic->model >> 16 == (uint32_t) gpu_kinds[i].pci_vendor)
			return true;
	return !nic->model;
}

static void settle_nics(struct reader *reader, bool *is_settled)
{
	const struct machine *machine = reader->machine;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];
		struct device *device = machine_device(machine, nic->addr);

		if (!device || may_be_gpu(nic))
			continue;
		is_settled[device - machine->devices] = true;
		settle_bridges_above(reader, device, is_settled);
	}
}

static void list_functions(struct reader *reader)
{
	struct dir_list names = sysfs_list_unsorted(reader, SYS_PCI);
	struct machine *machine = reader->machine;
	pci_addr_t *addrs;
	size_t count = 0;

	/* Addresses are far cheaper to sort than names or whole devices. */
	reader_need(reader, ARRAY_NEW(addrs, names.count));
	for (size_t i = 0; addrs && i < names.count; i++)
		count += pci_parse(span_of(names.entries[i]->d_name),
				   &addrs[count]);
	sysfs_list_free(&names);
	if (addrs && reader_need(reader, ARRAY_NEW(machine->devices, count))) {
		qsort(addrs, count, sizeof(*addrs), machine_compare_addrs);
		for (size_t i = 0; i < count; i++)
			machine->devices[i].addr = addrs[i];
		machine->device_count = count;
	}
	free(addrs);
}

/* The functions of one PCI device, from the first up to end. */
static void identify_card(struct reader *reader, size_t first, size_t end,
			  bool *is_settled)
{
	struct machine *machine = reader->machine;

	for (size_t i = first; i < end; i++) {
		struct device *device = &machine->devices[i];
		size_t gpus = machine->gpu_count;
		int subclass;

		if (is_settled[i])
			continue;
		subclass = read_id(reader, device->addr, "class") / 0x100;
		if (i == first && is_processors_own(subclass))
			return;
		identify(reader, device, subclass);
		if (machine->gpu_count > gpus)
			settle_bridges_above(reader, device, is_settled);
	}
}

void read_devices(struct reader *reader)
{
	struct machine *machine = reader->machine;
	bool *is_settled;

	list_functions(reader);
	if (!reader_need(reader, ARRAY_NEW(is_settled, machine->device_count)))
		return;
	settle_nics(reader, is_settled);

	/* From the last: a bridge has a lower bus than what is below it. */
	for (size_t end = machine->device_count, i = end; i--;) {
		if (i && pci_card(machine->devices[i - 1].addr) ==
				 pci_card(machine->devices[i].addr))
			continue;
		identify_card(reader, i, end, is_settled);
		end = i;
	}
	free(is_settled);
	if (machine->gpu_count)
		qsort(machine->gpus, machine->gpu_count, sizeof(struct gpu),
		      machine_compare_addrs);
}
