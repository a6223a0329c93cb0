/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading the live machine into a node. */
#ifndef NICAFF_NODE_GATHER_H
#define NICAFF_NODE_GATHER_H

#include "node/node.h"

/*
 * Reads those of the parts that the node lacks; topology names a file or is
 * NULL.  NODE_PLACES needs node_can_place().  Returns 0, or -FI_ENOMEM with
 * the part that failed left unread.
 */
int node_gather(struct node *node, unsigned int parts, const char *topology,
		struct report *report);

/* Completes the place of a device that is neither a GPU nor a NIC. */
void node_locate(struct node *node, pci_addr_t addr);

bool node_has_rdma_device(void);

/* Whether there is an hwloc to read the PCI tree with; reports why not. */
bool node_can_place(struct report *report);

/* The steps of node_gather(), one file each. */
int gather_nics(struct node *node);
int gather_netdevs(struct nic *nic);
int gather_devices(struct node *node);
int gather_numbering(struct node *node);
int gather_numas(struct node *node);
int gather_tree(struct node *node, struct report *report);
void gather_health(struct node *node);

#endif
