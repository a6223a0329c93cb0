/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "model/nic.h"

const char *const link_layer_names[LINK_LAYER_COUNT] = {
	[LINK_UNKNOWN] = "unknown",
	[LINK_INFINIBAND] = "InfiniBand",
	[LINK_ETHERNET] = "Ethernet",
};

struct nic nic_named(struct span name)
{
	struct nic nic = {.port = 1,
			  .up = true,
			  .addr = PCI_NONE,
			  .physfn = PCI_NONE,
			  .data_direct = PCI_NONE};

	span_copy(name, nic.name, sizeof(nic.name));
	return nic;
}

void nic_free(struct nic *nic)
{
	free(nic->interfaces);
	free(nic->bond.members);
	free(nic->subnets);
}

bool nic_is_usable(const struct nic *nic)
{
	return nic->up && !nic->inaccessible && !nic->excluded;
}

bool nic_has_interface(const struct nic *nic, const char *name)
{
	for (size_t i = 0; i < nic->interface_count; i++)
		if (!strcmp(nic->interfaces[i].name, name))
			return true;
	return false;
}

bool nic_uses_port(const struct nic *nic, int port)
{
	return port == nic->port || (port >= 1 && port <= NIC_MAX_PORTS &&
				     nic->active_ports >> (port - 1) & 1);
}

bool nics_share_phys_port(const struct nic *a, const struct nic *b)
{
	return a == b || (a->physfn != PCI_NONE && a->physfn == b->physfn &&
			  a->port == b->port);
}

bool nics_share_card(const struct nic *a, const struct nic *b)
{
	return a == b || (a->physfn != PCI_NONE &&
			  pci_card(a->physfn) == pci_card(b->physfn));
}

bool nics_share_subnet(const struct nic *a, const struct nic *b)
{
	for (size_t i = 0; i < a->subnet_count; i++)
		for (size_t j = 0; j < b->subnet_count; j++)
			if (a->subnets[i].family == AF_INET &&
			    subnet_holds(&a->subnets[i], &b->subnets[j]))
				return true;
	return false;
}

int nic_compare(const struct nic *a, const struct nic *b)
{
	if (a->addr != b->addr)
		return COMPARE(a->addr, b->addr);
	return strverscmp(a->name, b->name);
}

enum speed_source nic_speed_source(const struct nic *nic)
{
	if (nic->override_mbps)
		return SPEED_OVERRIDE;
	if (nic->bond.mbps && !nic->bond.shared)
		return SPEED_BOND;
	if (nic->interface_mbps && nic->interface_mbps != nic->rate_mbps)
		return SPEED_INTERFACE;
	return nic->rate_mbps ? SPEED_PORT : SPEED_UNKNOWN;
}

uint64_t nic_mbps(const struct nic *nic)
{
	switch (nic_speed_source(nic)) {
	case SPEED_OVERRIDE:
		return nic->override_mbps;
	case SPEED_BOND:
		return nic->bond.mbps;
	case SPEED_INTERFACE:
		return nic->interface_mbps;
	default:
		return nic->rate_mbps;
	}
}

uint64_t nic_effective_mbps(const struct nic *nic)
{
	uint64_t link = nic_mbps(nic), pcie = pcie_mbps(nic->link);

	return pcie && pcie < link ? pcie : link;
}
