/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI tree, from either of its sources. */
#ifndef NICAFF_READ_PCI_TREE_H
#define NICAFF_READ_PCI_TREE_H

#include "read/reader.h"

/* Sets a device's path from its link in sysfs; false if that had to be cut. */
bool read_path_from_sysfs(struct reader *reader, struct device *device);

/* Replaces the paths of the located devices, where hwloc can give them. */
void read_paths_from_hwloc(struct machine *machine);

#endif
