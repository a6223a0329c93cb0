/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI tree, from either of its sources. */
#ifndef NICAFF_READ_PCI_TREE_H
#define NICAFF_READ_PCI_TREE_H

#include "read/reader.h"

/* Sets the path of a device from its link in sysfs. */
void read_path_from_sysfs(struct reader *reader, struct device *device);

/* Replaces the paths of the located devices, where hwloc can give them. */
void read_paths_from_hwloc(struct machine *machine);

#endif
