/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One reader for each GPU runtime: it lists the units that the runtime would
 * show to this process, from the driver's files and the environment alone.
 * Each returns 0 or -FI_ENOMEM.
 */
#ifndef NICAFF_NODE_RUNTIMES_H
#define NICAFF_NODE_RUNTIMES_H

#include "node/units.h"

int cuda_list_units(struct node *node, struct unit_list *list);
int hip_list_units(struct node *node, struct unit_list *list);
int level_zero_list_units(struct node *node, struct unit_list *list);
int gaudi_list_units(struct node *node, struct unit_list *list);

/* All of a vendor's GPUs, for where its driver's files are absent. */
int list_units_in_pci_order(const struct node *node, enum gpu_vendor vendor,
			    struct unit_list *list);

#endif
