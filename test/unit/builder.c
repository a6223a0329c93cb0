/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "builder.h"
#include "policy/plan.h"

struct fixture fixture;
struct machine *const machine = &fixture.machine;
struct process *const process = &fixture.process;
struct reports *const warnings = &fixture.reports;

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

void fixture_reset(void)
{
	fi_freeinfo(fixture.list);
	free(fixture.order.slots);
	plan_free(&fixture.plan);
	machine_view_free(&fixture.view);
	reports_free(warnings);
	config_free(&fixture.config);
	free(process->gpus);
	machine_free(machine);
	memset(&fixture, 0, sizeof(fixture));
	machine->parts =
		PART_DEVICES | PART_NUMBERING | PART_NETWORKS | PART_PLACES;
	process->local_rank = UNKNOWN;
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
	CPU_OR_S(sizeof(numa->cpus.bits), process->binding.bits,
		 process->binding.bits, numa->cpus.bits);
}

static struct device *add_placed(pci_addr_t addr, struct place place)
{
	struct device *device = machine_device(machine, addr);

	if (!device)
		device = required(
			ARRAY_PUSH(machine->devices, machine->device_count));
	*device =
		(struct device){.addr = addr, .located = true, .place = place};
	machine_sort(machine);
	return machine_device(machine, addr);
}

struct device *add_device(const char *path, int numa)
{
	struct place place = {.numa = numa,
			      .package = machine_package_of(machine, numa)};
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
	pci_addr_t addr = add_device(path, numa)->addr;
	pci_addr_t *number =
		required(ARRAY_PUSH(process->gpus, process->gpu_count));
	struct gpu *gpu =
		required(ARRAY_PUSH(machine->gpus, machine->gpu_count));

	*number = gpu->addr = addr;
	machine_sort(machine);
	return machine_gpu(machine, addr);
}

struct nic *the_nic(const char *name)
{
	return required(machine_nic(machine, name));
}

struct nic *add_nic(const char *name, const char *path, int numa,
		    unsigned int gbps)
{
	pci_addr_t addr = path ? add_device(path, numa)->addr : PCI_NONE;
	struct nic *nic =
		required(ARRAY_PUSH(machine->nics, machine->nic_count));

	*nic = nic_named(span_of(name));
	nic->link_layer = LINK_INFINIBAND;
	nic->rate_mbps = gbps * 1000ULL;
	nic->addr = nic->physfn = addr;
	machine_sort(machine);
	return the_nic(name);
}

struct nic *add_vf(const char *name, const char *addr, const char *parent)
{
	struct nic copy = *the_nic(parent);
	struct nic *vf = add_nic(name, NULL, UNKNOWN, 0);

	memcpy(copy.name, vf->name, sizeof(copy.name));
	copy.addr = address(addr);
	copy.interfaces = NULL;
	copy.subnets = NULL;
	copy.interface_count = copy.subnet_count = 0;
	*vf = copy;
	add_placed(vf->addr, *machine_place(machine, vf->physfn));
	return vf;
}

void add_address(struct nic *nic, const char *text)
{
	struct subnet *subnet =
		required(ARRAY_PUSH(nic->subnets, nic->subnet_count));

	require(subnet_parse(span_of(text), subnet));
	if (nic->address != ADDRESS_IPV4)
		nic->address =
			subnet->family == AF_INET ? ADDRESS_IPV4 : ADDRESS_IPV6;
}

void add_sample_machine(void)
{
	static const struct {
		const char *gpu, *uuid, *nic, *name, *interface;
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
		struct interface *interface = required(
			ARRAY_PUSH(nic->interfaces, nic->interface_count));

		span_copy(span_of(switches[i].uuid), gpu->uuid,
			  sizeof(gpu->uuid));
		span_copy(span_of(switches[i].interface), interface->name,
			  sizeof(interface->name));
	}
}

static struct machine *planned_machine(void)
{
	return fixture.view.machine.nics ? &fixture.view.machine : machine;
}

int configure(enum setting setting, const char *value)
{
	struct config *config = &fixture.config;
	struct settings settings = config->settings;
	int ret;

	config->settings = (struct settings){0};
	config_free(config);
	config->settings = settings;

	ret = settings_give(&config->settings, setting, value);
	if (!ret)
		ret = config_read_files(&config->settings,
					CONFIG_FOR_QUESTIONS);
	if (!ret)
		ret = config_parse(config, CONFIG_FOR_QUESTIONS, warnings);
	if (ret)
		return ret;
	overrides_apply(&config->overrides, planned_machine());
	overrides_check(config, planned_machine(), machine, warnings);
	return warnings->incomplete ? -FI_ENOMEM : 0;
}

int load_map(struct span text)
{
	static const char path[] = "nics.map";
	struct kept_file *file =
		required(calloc(1, sizeof(*file) + sizeof(path)));

	/* With no NUL after it, so that a sanitizer sees any overrun. */
	file->text.data = required(malloc(text.len ? text.len : 1));
	file->text.len = text.len;
	memcpy(file->text.data, text.text, text.len);
	memcpy(file->path, path, sizeof(path));

	require(!settings_give(&fixture.config.settings, SETTING_CONFIG, path));
	fixture.config.settings.map = file;
	require(!configure(SETTING_POLICY, "manual"));
	return fixture.config.policy != POLICY_INVALID ? 0 : -FI_EINVAL;
}

static void collect(const struct reports *reports)
{
	for (size_t i = 0; i < reports->count; i++)
		report_add(warnings, reports->items[i].id,
			   reports->items[i].remedy, "%s",
			   reports->items[i].cause);
}

static int decide_with(int (*make)(struct plan *, struct plan_input),
		       const char *policy, const char *text)
{
	struct plan *plan = &fixture.plan;
	struct target target;
	int ret;

	plan_free(plan);
	target_parse(span_of(text), &target);
	ret = target_resolve(machine, process, &target,
			     sentence("target \"%.80s\"", text).text, warnings);
	if (!ret)
		ret = make(plan,
			   (struct plan_input){.machine = planned_machine(),
					       .process = process,
					       .config = &fixture.config,
					       .policy = policy_parse(policy),
					       .target = &target});
	if (ret)
		return ret;
	collect(&plan->reports);
	collect(&plan->chosen->reports);
	if (warnings->incomplete)
		return -FI_ENOMEM;
	return plan->chosen->assigned_count ? 0 : -FI_ENODATA;
}

int decide(const char *policy, const char *target)
{
	return decide_with(plan_make, policy, target);
}

int decide_for_list(const char *policy, const char *target)
{
	return decide_with(plan_make_for_list, policy, target);
}

int take_view(void)
{
	machine_view_free(&fixture.view);
	return info_view_machine(&fixture.view, fixture.list, machine);
}

int sort_list(void)
{
	int ret;

	free(fixture.order.slots);
	ret = list_order_init(&fixture.order, planned_machine(), &fixture.plan);
	return ret ? ret :
		     info_sort(&fixture.list, &fixture.order, SPEEDS_CORRECTED);
}

struct report_line last_warning(void)
{
	if (!warnings->count)
		return (struct report_line){""};
	return report_line(&warnings->items[warnings->count - 1]);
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
