/* SPDX-License-Identifier: BSD-2-Clause */
/* Made-up lists, for providers and differences that the simulator lacks. */
#include <stdlib.h>
#include <string.h>

#include "steps.h"

#define MAX_ENTRIES 64

static struct entry {
	struct fi_info info;
	struct fi_fabric_attr fabric;
	struct fi_domain_attr domain;
	struct fi_ep_attr ep;
	struct fid_nic nic;
	struct fi_device_attr device;
	struct fi_bus_attr bus;
	struct fi_link_attr link;
} entries[MAX_ENTRIES];
static size_t count;

static void set_pci(struct fi_bus_attr *bus, char *text)
{
	bus->bus_type = FI_BUS_PCI;
	bus->attr.pci.domain_id = (uint16_t) strtoul(text, &text, 16);
	bus->attr.pci.bus_id = (uint8_t) strtoul(text + 1, &text, 16);
	bus->attr.pci.device_id = (uint8_t) strtoul(text + 1, &text, 16);
	bus->attr.pci.function_id = (uint8_t) strtoul(text + 1, &text, 16);
}

static void set_field(struct entry *entry, char *value)
{
	const char *key = strsep(&value, "=");
	uint32_t number = (uint32_t) atoi(value);

	if (!strcmp(key, "provider"))
		entry->fabric.prov_name = value;
	else if (!strcmp(key, "fabric"))
		entry->fabric.name = value;
	else if (!strcmp(key, "domain"))
		entry->domain.name = value;
	else if (!strcmp(key, "name"))
		entry->device.name = value;
	else if (!strcmp(key, "pci"))
		set_pci(&entry->bus, value);
	else if (!strcmp(key, "gbps"))
		entry->link.speed = number * 1000000000ULL;
	else if (!strcmp(key, "down"))
		entry->link.state = FI_LINK_DOWN;
	else if (!strcmp(key, "bare"))
		entry->info.nic = NULL;
	else if (!strcmp(key, "caps"))
		entry->info.caps = number;
	else if (!strcmp(key, "mode"))
		entry->info.mode = number;
	else if (!strcmp(key, "format"))
		entry->info.addr_format = number;
	else if (!strcmp(key, "type"))
		entry->ep.type = number;
	else if (!strcmp(key, "protocol"))
		entry->ep.protocol = number;
	else if (!strcmp(key, "version"))
		entry->ep.protocol_version = number;
	else
		must(false, key);
}

/* Appends an entry, given as "KEY=VALUE ...". */
static void add_entry(char *fields)
{
	struct fi_info **end = &current_list;
	struct entry *entry;

	must(count < MAX_ENTRIES, "too many entries");
	entry = &entries[count++];
	*entry = (struct entry){
		.info = {.fabric_attr = &entry->fabric,
			 .domain_attr = &entry->domain,
			 .ep_attr = &entry->ep,
			 .nic = &entry->nic},
		.fabric = {.prov_name = "other", .name = "fabric"},
		.domain = {.name = "domain"},
		.nic = {.device_attr = &entry->device,
			.bus_attr = &entry->bus,
			.link_attr = &entry->link},
	};
	while (fields)
		set_field(entry, strsep(&fields, " "));
	while (*end)
		end = &(*end)->next;
	*end = &entry->info;
}

static void clear(char *arg)
{
	(void) arg;
	current_list = NULL;
	count = 0;
}

static void show(char *arg)
{
	(void) arg;
	answer_with_list(current_list, 0);
}

STEPS({"entry", add_entry}, {"clear", clear}, {"show", show})
