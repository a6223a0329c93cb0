/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "base/pci.h"

#define HOST_BRIDGE (1ULL << 48)
#define CPU_ROOT (2ULL << 48)
#define KIND_MASK (~0ULL << 48)
#define TWIN_SHIFT 50

pci_addr_t pci_addr(uint32_t domain, unsigned int bus, unsigned int device,
		    unsigned int function)
{
	return (uint64_t) domain << 16 | (bus & 0xff) << 8 |
	       (device & 0x1f) << 3 | (function & 7);
}

pci_addr_t pci_card(pci_addr_t addr)
{
	return addr == PCI_NONE ? addr : addr & ~7ULL;
}

pci_addr_t pci_host_bridge(uint32_t domain, unsigned int bus)
{
	return HOST_BRIDGE | pci_addr(domain, bus, 0, 0);
}

pci_addr_t pci_cpu_root(uint16_t number)
{
	return CPU_ROOT | number;
}

bool pci_is_host_bridge(pci_addr_t addr)
{
	return (addr & KIND_MASK) == HOST_BRIDGE;
}

pci_addr_t pci_twin(pci_addr_t addr, unsigned int number)
{
	return (uint64_t) number << TWIN_SHIFT | addr;
}

static bool take_field(struct span *text, uint64_t max, const char *end,
		       uint64_t *value)
{
	return span_take_number(text, 16, max, value) && span_skip(text, end);
}

static bool parse_in_domain(struct span text, uint64_t domain, pci_addr_t *addr)
{
	uint64_t bus, device, function;

	if (!take_field(&text, 0xff, ":", &bus) ||
	    !take_field(&text, 0x1f, ".", &device) ||
	    !take_field(&text, 7, "", &function) || text.len)
		return false;
	*addr = pci_addr((uint32_t) domain, (unsigned int) bus,
			 (unsigned int) device, (unsigned int) function);
	return true;
}

bool pci_parse(struct span text, pci_addr_t *addr)
{
	uint64_t domain;

	return parse_in_domain(text, 0, addr) ||
	       (take_field(&text, UINT32_MAX, ":", &domain) &&
		parse_in_domain(text, domain, addr));
}

bool pci_parse_hop(struct span text, pci_addr_t *addr)
{
	uint64_t domain, number = 0;

	if (span_skip(&text, "cpu")) {
		if (!span_take_number(&text, 10, UINT16_MAX, &number))
			return false;
		*addr = pci_cpu_root((uint16_t) number);
		return !text.len;
	}
	if (span_skip(&text, "pci")) {
		if (!take_field(&text, UINT32_MAX, ":", &domain) ||
		    !take_field(&text, 0xff, "", &number))
			return false;
		*addr = pci_host_bridge((uint32_t) domain,
					(unsigned int) number);
		return !text.len;
	}
	if (!pci_parse(span_take_until(&text, "#"), addr) ||
	    (span_skip(&text, "#") &&
	     !take_field(&text, PCI_MAX_TWINS, "", &number)))
		return false;
	*addr = pci_twin(*addr, (unsigned int) number);
	return !text.len;
}

struct pci_text pci_text(pci_addr_t addr)
{
	struct pci_text out = {"-"};
	unsigned int domain = (uint32_t) (addr >> 16);
	unsigned int low = (uint16_t) addr,
		     twin = (uint16_t) (addr >> TWIN_SHIFT);

	if ((addr & KIND_MASK) == CPU_ROOT)
		snprintf(out.text, sizeof(out.text), "cpu%u", low);
	else if (pci_is_host_bridge(addr))
		snprintf(out.text, sizeof(out.text), "pci%04x:%02x", domain,
			 low >> 8);
	else if (addr != PCI_NONE)
		snprintf(out.text, sizeof(out.text), "%04x:%02x:%02x.%x%s%.0x",
			 domain, low >> 8, low >> 3 & 0x1f, low & 7,
			 twin ? "#" : "", twin);
	return out;
}

uint64_t pcie_mbps(struct pcie_link link)
{
	uint64_t raw = (uint64_t) link.mts * link.lanes;

	if (link.mts <= 5000)
		return raw * 8 / 10;
	if (link.mts <= 32000)
		return raw * 128 / 130;
	return raw * 242 / 256;
}
