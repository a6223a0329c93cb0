/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "model/machine.h"

const char *const gpu_vendor_names[GPU_VENDOR_COUNT] = {
	[GPU_NVIDIA] = "nvidia",
	[GPU_AMD] = "amd",
	[GPU_HABANA] = "habana",
	[GPU_INTEL] = "intel",
};

void machine_free(struct machine *machine)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		nic_free(&machine->nics[i]);
	free(machine->nics);
	free(machine->devices);
	free(machine->gpus);
	free(machine->numas);
	*machine = (struct machine){0};
}

/* A NIC begins with its name, and a device or GPU with its address. */
_Static_assert(!offsetof(struct nic, name), "sort key");
_Static_assert(!offsetof(struct device, addr), "sort key");
_Static_assert(!offsetof(struct gpu, addr), "sort key");

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

int machine_compare_addrs(const void *a, const void *b)
{
	return COMPARE(*(const pci_addr_t *) a, *(const pci_addr_t *) b);
}

void machine_sort(struct machine *machine)
{
	if (machine->nic_count)
		qsort(machine->nics, machine->nic_count, sizeof(struct nic),
		      by_name);
	if (machine->device_count)
		qsort(machine->devices, machine->device_count,
		      sizeof(struct device), machine_compare_addrs);
	if (machine->gpu_count)
		qsort(machine->gpus, machine->gpu_count, sizeof(struct gpu),
		      machine_compare_addrs);
}

struct nic *machine_nic(const struct machine *machine, const char *name)
{
	if (!machine->nic_count)
		return NULL;
	return bsearch(name, machine->nics, machine->nic_count,
		       sizeof(struct nic), by_name);
}

struct device *machine_device(const struct machine *machine, pci_addr_t addr)
{
	if (!machine->device_count)
		return NULL;
	return bsearch(&addr, machine->devices, machine->device_count,
		       sizeof(struct device), machine_compare_addrs);
}

struct gpu *machine_gpu(const struct machine *machine, pci_addr_t addr)
{
	if (!machine->gpu_count)
		return NULL;
	return bsearch(&addr, machine->gpus, machine->gpu_count,
		       sizeof(struct gpu), machine_compare_addrs);
}

int nic_port_in_name(const struct nic *nic, struct span name)
{
	int port;

	return span_skip(&name, nic->name) && span_skip(&name, ":") &&
			       span_to_int(name, &port) ?
		       port :
		       UNKNOWN;
}

static bool has_alias(const struct nic *nic, struct span name)
{
	pci_addr_t addr;

	for (size_t i = 0; i < nic->interface_count; i++)
		if (span_is(name, nic->interfaces[i].name))
			return true;
	span_skip(&name, "pci:");
	return pci_parse(name, &addr) && addr == nic->addr;
}

struct nic *machine_match_nic(const struct machine *machine, struct span name,
			      const struct nic *after)
{
	struct nic *nics = machine->nics;
	size_t i;

	/* An RDMA name means one NIC, whatever else answers to it. */
	for (i = 0; i < machine->nic_count; i++)
		if (span_is(name, nics[i].name) ||
		    nic_port_in_name(&nics[i], name) != UNKNOWN)
			return after ? NULL : &nics[i];

	for (i = after ? (size_t) (after - nics) + 1 : 0;
	     i < machine->nic_count; i++)
		if (has_alias(&nics[i], name))
			return &nics[i];
	return NULL;
}

const struct place *machine_place(const struct machine *machine,
				  pci_addr_t addr)
{
	static const struct place nowhere = {.numa = UNKNOWN,
					     .package = UNKNOWN};
	const struct device *device = machine_device(machine, addr);

	return device && device->located ? &device->place : &nowhere;
}

const struct numa_node *machine_numa(const struct machine *machine, int id)
{
	for (size_t i = 0; i < machine->numa_count; i++)
		if (machine->numas[i].id == id)
			return &machine->numas[i];
	return NULL;
}

int machine_package_of(const struct machine *machine, int numa)
{
	const struct numa_node *found = machine_numa(machine, numa);

	return found ? found->package : UNKNOWN;
}

bool machine_has_usable_nic(const struct machine *machine)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_is_usable(&machine->nics[i]))
			return true;
	return false;
}

bool machine_has_hidden_nic(const struct machine *machine)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (machine->nics[i].inaccessible ||
		    (machine->nics[i].up && machine->nics[i].not_in_provider))
			return true;
	return false;
}
