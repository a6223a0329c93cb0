/* SPDX-License-Identifier: BSD-2-Clause */
/* The kinds of NIC: one for each provider that nicaff serves. */
#ifndef NICAFF_READ_NET_KINDS_H
#define NICAFF_READ_NET_KINDS_H

#include "read/reader.h"

#define NIC_KIND_COUNT 3

struct nic_kind {
	const char *provider;
	size_t (*count)(struct reader *reader, size_t enough);

	/* Fills in the machine's NICs, up to their PCI addresses. */
	void (*read)(struct reader *reader);

	/*
	 * Its lists stay untouched unless its own policy variable is set, and
	 * its kinds of entry keep their order: aws-ofi-nccl depends on both.
	 */
	bool opt_in;
	bool uses_ip; /* an address decides the format of its entries */
};

/* The first is verbs. */
extern const struct nic_kind nic_kinds[NIC_KIND_COUNT];

/* NULL means verbs.  Returns NULL for an unknown provider. */
const struct nic_kind *nic_kind_find(const char *provider);

bool nic_kind_is_present(const struct nic_kind *kind);

/* The kind that is opted in, else the one with the most NICs, else verbs. */
const struct nic_kind *nic_kind_of_machine(struct reader *reader);

/* The sources, one file each. */
size_t verbs_count(struct reader *reader, size_t enough);
void verbs_read(struct reader *reader);
size_t efa_count(struct reader *reader, size_t enough);
void efa_read(struct reader *reader);
size_t cxi_count(struct reader *reader, size_t enough);
void cxi_read(struct reader *reader);

#endif
