/* SPDX-License-Identifier: BSD-2-Clause */
/* Topology files: the places of devices in a VM whose PCI tree is flat. */
#ifndef NICAFF_READ_PCI_TOPOLOGY_H
#define NICAFF_READ_PCI_TOPOLOGY_H

#include "base/file.h"
#include "base/report.h"
#include "model/machine.h"

#define TOPOLOGY_MAX_DEVICES 4096
#define TOPOLOGY_MAX_NESTING 64

/* A device that the file places: never a bridge. */
struct topology_device {
	pci_addr_t addr;
	bool is_gpu_or_nic; /* or may be: the file need not say */
	struct place place;
	uint64_t numas; /* if place.numa is unknown, the nodes that it may be */
};

struct topology {
	struct topology_device *devices; /* the caller frees it */
	size_t count;
	char error[160];
};

/*
 * Reads NCCL's or hwloc's XML.  Returns 0, -FI_ENOMEM, or -FI_EINVAL with the
 * cause in topology->error.
 */
int topology_parse(struct span xml, struct topology *topology);

/* Moves the located devices to the file's places, if the file fits. */
void topology_apply(struct machine *machine, const struct topology *topology,
		    const char *path, struct reports *reports);

/* A malformed file is reported and ignored.  Returns 0 or -FI_ENOMEM. */
int topology_apply_file(struct machine *machine, const struct kept_file *file,
			struct reports *reports);

#endif
