/* SPDX-License-Identifier: BSD-2-Clause */
/* The device, or the CPUs, that the NICs are ordered for. */
#ifndef NICAFF_CONFIG_TARGET_H
#define NICAFF_CONFIG_TARGET_H

#include "model/machine.h"

#define TARGET_FORMS "a PCI address, gpu:N, gpu:rank, GPU-UUID or cpu"

enum target_kind {
	TARGET_PCI,
	TARGET_GPU_NUMBER,
	TARGET_GPU_UUID,
	TARGET_GPU_RANK,
	TARGET_CPU,
	TARGET_INVALID,
};

struct target {
	enum target_kind kind;
	pci_addr_t addr; /* once resolved, PCI_NONE means the process's CPUs */
	int number;
	char uuid[GPU_UUID_SIZE];
};

bool target_parse(struct span text, struct target *target);
bool target_is_by_number(const struct target *target);

/* The parts of the machine that it takes to find the target. */
unsigned int target_needs(const struct target *target);

#endif
