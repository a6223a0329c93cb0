/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "core/entry.h"

const char *entry_device_name(const struct fi_info *entry)
{
	const char *name = entry->nic && entry->nic->device_attr ?
				   entry->nic->device_attr->name :
				   NULL;

	return name && *name ? name : NULL;
}

bool entry_is_wildcard(const struct fi_info *entry)
{
	return !entry_device_name(entry) && entry->domain_attr &&
	       span_is(span_of(entry->domain_attr->name), "verbs_any_domain");
}

pci_addr_t entry_pci_addr(const struct fi_info *entry)
{
	const struct fi_bus_attr *bus =
		entry->nic ? entry->nic->bus_attr : NULL;

	if (!bus || bus->bus_type != FI_BUS_PCI)
		return PCI_NONE;
	return pci_addr(bus->attr.pci.domain_id, bus->attr.pci.bus_id,
			bus->attr.pci.device_id, bus->attr.pci.function_id);
}

/* A domain is named after its device, perhaps with "-dgram" or the like. */
static const struct nic *by_domain(const struct machine *machine,
				   const char *domain)
{
	const struct nic *nic = machine_nic(machine, domain);
	const char *dash = strrchr(domain, '-');
	char name[NIC_NAME_SIZE];

	if (nic || !dash)
		return nic;
	span_copy((struct span){domain, (size_t) (dash - domain)}, name,
		  sizeof(name));
	return machine_nic(machine, name);
}

static const struct nic *by_address(const struct machine *machine,
				    pci_addr_t addr)
{
	const struct nic *in_wide_domain = NULL;

	for (size_t i = 0; addr != PCI_NONE && i < machine->nic_count; i++) {
		if (machine->nics[i].addr == addr)
			return &machine->nics[i];
		if (machine->nics[i].addr != PCI_NONE &&
		    (uint32_t) machine->nics[i].addr == addr)
			in_wide_domain = &machine->nics[i];
	}
	return in_wide_domain;
}

const struct nic *entry_nic(const struct machine *machine,
			    const struct fi_info *entry)
{
	const char *name = entry_device_name(entry);
	const struct nic *nic = name ? machine_nic(machine, name) : NULL;

	if (!nic && entry->domain_attr && entry->domain_attr->name)
		nic = by_domain(machine, entry->domain_attr->name);
	return nic ? nic : by_address(machine, entry_pci_addr(entry));
}

const struct nic *entry_find_nic(struct entry_finder *finder,
				 const struct fi_info *entry)
{
	const char *name = entry_device_name(entry);

	if (!name || !finder->last || strcmp(name, finder->last->name) != 0)
		finder->last = entry_nic(finder->machine, entry);
	return finder->last;
}

static bool are_of_one_kind(const struct fi_info *a, const struct fi_info *b)
{
	return (!a->ep_attr || !b->ep_attr ||
		a->ep_attr->type == b->ep_attr->type) &&
	       (!a->fabric_attr || !b->fabric_attr ||
		!strcmp(span_of(a->fabric_attr->name).text,
			span_of(b->fabric_attr->name).text));
}

struct fi_info *entries_split_kind(struct fi_info *list)
{
	struct fi_info *rest = NULL, **rest_end = &rest, **link = &list->next;

	while (*link) {
		if (are_of_one_kind(list, *link)) {
			link = &(*link)->next;
		} else {
			*rest_end = *link;
			rest_end = &(*link)->next;
			*link = *rest_end;
		}
	}
	*rest_end = NULL;
	return rest;
}

struct fi_info **entries_rejoin(struct fi_info **list, struct fi_info *rest)
{
	while (*list)
		list = &(*list)->next;
	*list = rest;
	return list;
}
