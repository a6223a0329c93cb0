/* SPDX-License-Identifier: BSD-2-Clause */
/* The device, or the CPUs, that the NICs are ordered for. */
#ifndef NICAFF_CONFIG_TARGET_H
#define NICAFF_CONFIG_TARGET_H

#include "base/report.h"
#include "model/machine.h"
#include "model/process.h"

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

/*
 * Sets target->addr.  Returns 0 or, after a report that begins with the
 * subject, -FI_EINVAL for a garbled target and -FI_ENODEV for an absent one.
 */
int target_resolve(const struct machine *machine, const struct process *process,
		   struct target *target, const char *subject,
		   struct reports *reports);

#endif
