/* SPDX-License-Identifier: BSD-2-Clause */
/* The device, or the CPUs, that the NICs are ranked for. */
#ifndef NICAFF_POLICY_TARGET_H
#define NICAFF_POLICY_TARGET_H

#include "node/node.h"

#define TARGET_FORMS "a PCI address, gpu:N, gpu:rank, GPU-UUID or cpu"

enum target_kind {
	TARGET_PCI,
	TARGET_GPU_NUMBER,
	TARGET_GPU_UUID,
	TARGET_GPU_RANK,
	TARGET_CPU,
};

struct target {
	enum target_kind kind;
	pci_addr_t addr; /* once resolved, PCI_NONE means the process's CPUs */
	int number;
	char uuid[GPU_UUID_SIZE];
};

/* The cause and the remedy. */
struct target_error {
	char text[200];
};

bool target_parse(struct span text, struct target *target);

/* The parts of the node that target_resolve() reads. */
unsigned int target_needs(const struct target *target);
bool target_is_by_number(const struct target *target);

/* Sets target->addr, or says why the node has no such device. */
bool target_resolve(const struct node *node, struct target *target,
		    struct target_error *error);

#endif
