/* SPDX-License-Identifier: BSD-2-Clause */
/* PCI addresses and link speeds. */
#ifndef NICAFF_BASE_PCI_H
#define NICAFF_BASE_PCI_H

#include "base/span.h"

/* Domain (32 bits), bus, device and function, packed so as to sort. */
typedef uint64_t pci_addr_t;

#define PCI_NONE UINT64_MAX

#define PCI_VENDOR_MELLANOX 0x15b3

/* What kind of card a function is on. */
#define PCI_MODEL(vendor, device) ((uint32_t) (vendor) << 16 | (device))

/* Returned by value, so that it can stand in an argument list. */
struct pci_text {
	char text[28];
};

#define PCIE_MAX_MTS 1000000
#define PCIE_MAX_LANES 32

struct pcie_link {
	unsigned int mts; /* megatransfers per second; 0 if unknown */
	unsigned int lanes;
};

pci_addr_t pci_addr(uint32_t domain, unsigned int bus, unsigned int device,
		    unsigned int function);

/* Function 0 of the same device. */
pci_addr_t pci_card(pci_addr_t addr);

/*
 * The top of a PCI tree has no address of its own.  It is a host bridge,
 * named after its bus, or in an NCCL topology file a CPU.
 */
pci_addr_t pci_host_bridge(uint32_t domain, unsigned int bus);
pci_addr_t pci_cpu_root(uint16_t number);
bool pci_is_host_bridge(pci_addr_t addr);

/* Tells apart switches that a topology file gives one address; from 1. */
#define PCI_MAX_TWINS 8191
pci_addr_t pci_twin(pci_addr_t addr, unsigned int number);

/* Reads [DOMAIN:]BUS:DEVICE.FUNCTION. */
bool pci_parse(struct span text, pci_addr_t *addr);

/* Reads what pci_text() writes: also "pci0000:3a", "cpu0" and "ADDRESS#1". */
bool pci_parse_hop(struct span text, pci_addr_t *addr);
struct pci_text pci_text(pci_addr_t addr);

/* What the link carries after line coding; 0 if unknown. */
uint64_t pcie_mbps(struct pcie_link link);

#endif
