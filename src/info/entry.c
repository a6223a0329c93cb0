/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "info/entry.h"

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
static const struct nic *by_domain(const struct node *node, const char *domain)
{
	const struct nic *nic = node_nic(node, domain);
	const char *dash = strrchr(domain, '-');
	char name[NIC_NAME_SIZE];

	if (nic || !dash)
		return nic;
	span_copy((struct span){domain, (size_t) (dash - domain)}, name,
		  sizeof(name));
	return node_nic(node, name);
}

static const struct nic *by_address(const struct node *node, pci_addr_t addr)
{
	const struct nic *in_wide_domain = NULL;

	for (size_t i = 0; addr != PCI_NONE && i < node->nic_count; i++) {
		if (node->nics[i].addr == addr)
			return &node->nics[i];
		if (node->nics[i].addr != PCI_NONE &&
		    (uint32_t) node->nics[i].addr == addr)
			in_wide_domain = &node->nics[i];
	}
	return in_wide_domain;
}

const struct nic *entry_nic(const struct node *node,
			    const struct fi_info *entry)
{
	const char *name = entry_device_name(entry);
	const struct nic *nic = name ? node_nic(node, name) : NULL;

	if (!nic && entry->domain_attr && entry->domain_attr->name)
		nic = by_domain(node, entry->domain_attr->name);
	return nic ? nic : by_address(node, entry_pci_addr(entry));
}
