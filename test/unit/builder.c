/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "builder.h"

struct fixture fixture;
struct node *const machine = &fixture.context.node;
struct report *const warnings = &fixture.context.report;

/* With all that it points to, so that one free() releases it. */
struct whole_nic {
	struct fid_nic nic;
	struct fi_device_attr device;
	struct fi_bus_attr bus;
	struct fi_link_attr link;
	char name[NIC_NAME_SIZE];
};

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void *required(void *pointer)
{
	require(pointer);
	return pointer;
}

static void record(void *arg, enum report_level level, const char *line)
{
	(void) arg;
	(void) level;
	fixture.warning_count++;
	snprintf(fixture.last_warning, sizeof(fixture.last_warning), "%s",
		 line);
}

void fixture_reset(void)
{
	fi_freeinfo(fixture.list);
	ranking_free(&fixture.ranking);
	context_free(&fixture.context);
	memset(&fixture, 0, sizeof(fixture));
	machine->parts = NODE_ALL;
	machine->local_rank = UNKNOWN;
	warnings->emit = record;
}

static pci_addr_t parse_hop(struct span text)
{
	pci_addr_t addr;
	uint64_t bus = 0;

	if (pci_parse(text, &addr))
		return addr;
	require(span_take_number(&text, 16, 0xff, &bus) && !text.len);
	return pci_addr(0, (unsigned int) bus, 0, 0);
}

pci_addr_t address(const char *text)
{
	return parse_hop(span_of(text));
}

void add_numa(int id, int package, const char *cpus)
{
	struct numa_node *numa =
		required(ARRAY_PUSH(machine->numas, machine->numa_count));

	numa->id = id;
	numa->package = package;
	require(cpuset_parse(span_of(cpus), &numa->cpus));

	/* The process starts unbound. */
	for (size_t i = 0; i < ARRAY_SIZE(numa->cpus.words); i++)
		machine->binding.words[i] |= numa->cpus.words[i];
}

static struct device *add_placed(pci_addr_t addr, struct place place)
{
	struct device *device = node_device(machine, addr);

	if (!device)
		device = required(
			ARRAY_PUSH(machine->devices, machine->device_count));
	*device =
		(struct device){.addr = addr, .located = true, .place = place};
	node_sort(machine);
	return node_device(machine, addr);
}

struct device *add_device(const char *path, int numa)
{
	struct place place = {.numa = numa,
			      .package = node_package_of(machine, numa)};
	struct span rest = span_of(path), hop;

	while (span_next(&rest, "/", &hop) && rest.len) {
		pci_addr_t addr = parse_hop(hop);

		if (!place.depth)
			addr = pci_host_bridge((uint32_t) (addr >> 16),
					       (uint8_t) (addr >> 8));
		place.path[place.depth++] = addr;
	}
	return add_placed(parse_hop(hop), place);
}

struct gpu *add_gpu(const char *path, int numa)
{
	struct numbering *numbering = &machine->numbering;
	pci_addr_t addr = add_device(path, numa)->addr;
	pci_addr_t *number =
		required(ARRAY_PUSH(numbering->gpus, numbering->count));
	struct gpu *gpu =
		required(ARRAY_PUSH(machine->gpus, machine->gpu_count));

	*number = gpu->addr = addr;
	node_sort(machine);
	return node_gpu(machine, addr);
}

struct nic *nic_named(const char *name)
{
	return required((struct nic *) node_nic(machine, name));
}

struct nic *add_nic(const char *name, const char *path, int numa,
		    unsigned int gbps)
{
	pci_addr_t addr = path ? add_device(path, numa)->addr : PCI_NONE;
	struct nic *nic =
		required(ARRAY_PUSH(machine->nics, machine->nic_count));

	*nic = (struct nic){
		.port = 1,
		.up = true,
		.link_layer = LINK_INFINIBAND,
		.rate_mbps = gbps * 1000ULL,
		.addr = addr,
		.physfn = addr,
	};
	span_copy(span_of(name), nic->name, sizeof(nic->name));
	node_sort(machine);
	return nic_named(name);
}

struct nic *add_vf(const char *name, const char *addr, const char *parent)
{
	struct nic copy = *nic_named(parent);
	struct nic *vf = add_nic(name, NULL, UNKNOWN, 0);

	memcpy(copy.name, vf->name, sizeof(copy.name));
	copy.addr = address(addr);
	copy.netdev_count = 0;
	*vf = copy;
	add_placed(vf->addr, *node_place(machine, vf->physfn));
	return vf;
}

void add_sample_machine(void)
{
	static const struct {
		const char *gpu, *uuid, *nic, *name, *netdev;
	} switches[] = {
		{"10/11/12/13/17", "GPU-aa11aa11-0000-4000-8000-000000000000",
		 "10/11/12/14/1c", "mlx5_0", "ib0"},
		{"20/21/22/23/27", "GPU-aa22aa22-0000-4000-8000-000000000000",
		 "20/21/22/24/2c", "mlx5_1", "ib1"},
		{"30/31/32/33/37", "GPU-bb33bb33-0000-4000-8000-000000000000",
		 "30/31/32/34/3c", "mlx5_2", "ib2"},
		{"40/41/42/43/47", "GPU-cc44cc44-0000-4000-8000-000000000000",
		 "40/41/42/44/4c", "mlx5_3", "ib3"},
	};

	add_numa(0, 0, "0-7");
	add_numa(1, 1, "8-15");
	for (int i = 0; i < (int) ARRAY_SIZE(switches); i++) {
		struct gpu *gpu = add_gpu(switches[i].gpu, i / 2);
		struct nic *nic =
			add_nic(switches[i].name, switches[i].nic, i / 2, 200);

		span_copy(span_of(switches[i].uuid), gpu->uuid,
			  sizeof(gpu->uuid));
		span_copy(span_of(switches[i].netdev),
			  nic->netdevs[nic->netdev_count++], NETDEV_NAME_SIZE);
	}
}

int load_map(struct span text)
{
	struct map *map = &fixture.context.map;
	int ret;

	map_free(map);
	map->path = "nics.map";

	/* With no NUL after it, so that a sanitizer sees any overrun. */
	map->text.data = required(malloc(text.len ? text.len : 1));
	map->text.len = text.len;
	memcpy(map->text.data, text.text, text.len);

	ret = map_parse(map, machine, warnings);
	if (!ret)
		map_resolve(map, machine, warnings);
	return ret;
}

int decide(const char *policy, const char *target)
{
	struct target resolved;
	int ret = context_resolve(&fixture.context, target, &resolved);

	ranking_free(&fixture.ranking);
	return ret ? ret :
		     context_decide(&fixture.context, policy_find(policy),
				    machine, &resolved, &fixture.ranking);
}

static int close_nic(struct fid *fid)
{
	free(fid);
	return 0;
}

static struct fid_nic *new_nic(const char *name)
{
	static struct fi_ops ops = {.size = sizeof(ops), .close = close_nic};
	struct whole_nic *whole = required(calloc(1, sizeof(*whole)));

	whole->nic.fid.ops = &ops;
	whole->nic.device_attr = &whole->device;
	whole->nic.bus_attr = &whole->bus;
	whole->nic.link_attr = &whole->link;
	whole->device.name = whole->name;
	span_copy(span_of(name), whole->name, sizeof(whole->name));
	return &whole->nic;
}

void set_text(char **field, const char *text)
{
	free(*field);
	*field = required(strdup(text));
}

struct fi_info *add_entry(const char *name)
{
	struct fi_info *entry = required(fi_allocinfo()), **end = &fixture.list;

	entry->tx_attr->size = fixture.entries_made++;
	entry->addr_format = FI_SOCKADDR_IN;
	entry->ep_attr->type = FI_EP_MSG;
	entry->nic = name ? new_nic(name) : NULL;
	set_text(&entry->domain_attr->name, name ? name : "verbs_any_domain");
	set_text(&entry->fabric_attr->name, "IB-0xfe80000000000000");
	set_text(&entry->fabric_attr->prov_name, "verbs");

	while (*end)
		end = &(*end)->next;
	*end = entry;
	return entry;
}

void add_entries(const char *names)
{
	struct span rest = span_of(names), field;
	char name[NIC_NAME_SIZE];

	while (span_next(&rest, " ", &field)) {
		span_copy(field, name, sizeof(name));
		add_entry(span_is(field, "*") ? NULL : name);
	}
}

void set_entry_address(struct fi_info *entry, const char *addr)
{
	pci_addr_t packed = address(addr);

	entry->nic->bus_attr->bus_type = FI_BUS_PCI;
	entry->nic->bus_attr->attr.pci = (struct fi_pci_attr){
		.domain_id = (uint16_t) (packed >> 16),
		.bus_id = (uint8_t) (packed >> 8),
		.device_id = packed >> 3 & 0x1f,
		.function_id = packed & 7,
	};
}

size_t entry_serial(const struct fi_info *entry)
{
	return entry->tx_attr->size;
}
