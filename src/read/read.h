/* SPDX-License-Identifier: BSD-2-Clause */
/* Filling the model from the live machine.  Nothing outside read/ does. */
#ifndef NICAFF_READ_READ_H
#define NICAFF_READ_READ_H

#include "base/file.h"
#include "read/net/kinds.h"

struct read_request {
	const struct nic_kind *kind;
	unsigned int parts;
	pci_addr_t
		device; /* to locate besides the GPUs and NICs, or PCI_NONE */
	enum tree_source tree;
	const struct kept_file *topology; /* or NULL */

	/* If not NULL, marks the NICs that the provider does not offer. */
	void (*mark_not_in_provider)(struct reader *reader, void *arg);
	void *arg;

	/* If not NULL, their GPUs and numbering are kept rather than read. */
	const struct machine *earlier_machine;
	const struct process *earlier_process;
};

/* Fills the reader's empty machine and process, which the caller frees. */
void read_machine(struct reader *reader, const struct read_request *request);

#endif
