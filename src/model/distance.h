/* SPDX-License-Identifier: BSD-2-Clause */
/* How far a NIC is from a device or from some CPUs. */
#ifndef NICAFF_MODEL_DISTANCE_H
#define NICAFF_MODEL_DISTANCE_H

#include "model/machine.h"
#include "model/process.h"

/* Nearest first. */
enum distance_kind {
	DISTANCE_SWITCH,
	DISTANCE_HOST_BRIDGE,
	DISTANCE_NUMA,
	DISTANCE_PACKAGE,
	DISTANCE_SYSTEM,
	DISTANCE_UNKNOWN, /* the places were not read */
	DISTANCE_KIND_COUNT,
};

struct distance {
	enum distance_kind kind;
	unsigned int steps; /* that the device climbs to a shared switch */
};

/* The function through which a NIC reaches other devices, or NULL. */
const struct device *device_of_nic(const struct machine *machine,
				   const struct nic *nic);

/* Either may be NULL. */
struct distance distance_between(const struct machine *machine,
				 const struct device *from,
				 const struct device *to);
struct distance distance_from_cpus(const struct machine *machine,
				   const struct cpuset *cpus,
				   const struct nic *nic);

int distance_compare(struct distance a, struct distance b);

/* Whether it is bound wholly to other packages than this one. */
bool process_is_bound_elsewhere(const struct machine *machine,
				const struct process *process, int package);

/* The same, for a PCI device's package. */
bool process_is_bound_away_from(const struct machine *machine,
				const struct process *process,
				pci_addr_t device);

/*
 * A rank that is bound away from its GPU, and was not given that one alone, may
 * use none.  Without nicaff it would take a NIC on its own socket.
 */
bool process_may_use_no_gpu(const struct machine *machine,
			    const struct process *process, pci_addr_t gpu);

#endif
