/* SPDX-License-Identifier: BSD-2-Clause */
/* The files of one PCI function. */
#ifndef NICAFF_READ_PCI_FUNCTION_H
#define NICAFF_READ_PCI_FUNCTION_H

#include "read/reader.h"

enum link_kind {
	LINK_CURRENT,
	LINK_MAX,
	LINK_CURRENT_ABOVE, /* that of the port above the function */
	LINK_MAX_ABOVE,
};

/* sysfs_enter() for the function's folder, in which the next two read. */
void function_enter(struct reader *reader, pci_addr_t addr);

/* PCI_MODEL(); 0 if unknown. */
uint32_t function_model(struct reader *reader);
struct pcie_link function_link(struct reader *reader, enum link_kind kind);

/* Each NIC's physical function, and if asked its model and links. */
void read_nic_functions(struct reader *reader, bool with_links);

#endif
