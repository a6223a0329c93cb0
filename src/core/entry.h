/* SPDX-License-Identifier: BSD-2-Clause */
/* Which NIC an fi_info entry stands for. */
#ifndef NICAFF_CORE_ENTRY_H
#define NICAFF_CORE_ENTRY_H

#include <rdma/fabric.h>

#include "model/machine.h"

/* NULL for an entry without one, such as a wildcard listener's. */
const char *entry_device_name(const struct fi_info *entry);

bool entry_is_wildcard(const struct fi_info *entry);

/* As bus_attr has it, with 16 bits of domain; or PCI_NONE. */
pci_addr_t entry_pci_addr(const struct fi_info *entry);

/* By device name, else domain name, else PCI address; or NULL. */
const struct nic *entry_nic(const struct machine *machine,
			    const struct fi_info *entry);

/* For a walk down a list, in which a NIC's entries mostly follow each other. */
struct entry_finder {
	const struct machine *machine;
	const struct nic *last;
};

const struct nic *entry_find_nic(struct entry_finder *finder,
				 const struct fi_info *entry);

/*
 * Leaves in the list the entries of its head's fabric and endpoint type, and
 * returns the others.
 */
struct fi_info *entries_split_kind(struct fi_info *list);

/* Appends the rest, and returns the link to it. */
struct fi_info **entries_rejoin(struct fi_info **list, struct fi_info *rest);

#endif
