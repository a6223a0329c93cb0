/* SPDX-License-Identifier: BSD-2-Clause */
/* How far a NIC is from a device or from some CPUs. */
#ifndef NICAFF_POLICY_DISTANCE_H
#define NICAFF_POLICY_DISTANCE_H

#include "node/node.h"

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

struct distance distance_from_device(const struct node *node, pci_addr_t addr,
				     const struct nic *nic);
struct distance distance_from_cpus(const struct node *node,
				   const struct cpuset *cpus,
				   const struct nic *nic);
int distance_compare(struct distance a, struct distance b);

#endif
