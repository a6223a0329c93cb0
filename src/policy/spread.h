/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The assignment of NICs to all of a node's GPUs.  It depends on the node
 * alone, so every process arrives at the same one without talking to another.
 */
#ifndef NICAFF_POLICY_SPREAD_H
#define NICAFF_POLICY_SPREAD_H

#include "policy/ranking.h"

/* How many GPUs use a NIC, its wire and its card. */
struct load {
	size_t nic, wire, card;
};

struct spread {
	const struct node *node;
	uint64_t slow_mbps;	     /* this or less is a slow NIC */
	struct load *loads;	     /* for each of the node's NICs */
	const struct nic **assigned; /* for each of the node's GPUs */
};

/* The node must have a usable NIC.  Returns 0 or -FI_ENOMEM. */
int spread_gpus(struct spread *spread, const struct node *node);
void spread_free(struct spread *spread);

/* rank_of(), with a slow NIC in its tier. */
struct rank spread_rank(const struct spread *spread, const struct nic *nic,
			struct distance distance);

/* A GPU's NIC, or what any other device would pick after all the GPUs. */
const struct nic *spread_nic_for(const struct spread *spread, pci_addr_t addr);

#endif
