/* SPDX-License-Identifier: BSD-2-Clause */
/* The kinds of NIC: one for each provider that nicaff serves. */
#ifndef NICAFF_MODEL_KIND_H
#define NICAFF_MODEL_KIND_H

#include <stdbool.h>

enum nic_kind_id {
	NIC_KIND_VERBS,
	NIC_KIND_EFA,
	NIC_KIND_CXI,
	NIC_KIND_COUNT,
};

struct nic_kind {
	const char *provider;
	const char *prefix; /* of its variables */

	/*
	 * Its lists stay untouched unless its own policy variable is set, and
	 * its kinds of entry keep their order: aws-ofi-nccl depends on both.
	 */
	bool opt_in;
	bool uses_ip; /* an address decides the format of its entries */
};

extern const struct nic_kind nic_kinds[NIC_KIND_COUNT];

/* NULL means verbs.  Returns NULL for an unknown provider. */
const struct nic_kind *nic_kind_find(const char *provider);

#endif
