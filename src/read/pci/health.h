/* SPDX-License-Identifier: BSD-2-Clause */
/* Facts that no plan needs.  Only the command reads them. */
#ifndef NICAFF_READ_PCI_HEALTH_H
#define NICAFF_READ_PCI_HEALTH_H

#include "read/reader.h"

/* Best first. */
enum link_health {
	LINK_SOUND, /* or unknown */
	LINK_IDLE,  /* a GPU at rest has slowed it, and may have narrowed it */
	LINK_DEGRADED,
};

enum link_health link_health(struct pcie_link link, struct pcie_link max,
			     bool leads_to_gpu);

/* The NICs' ports, the GPUs' models, and the PCIe links to the root. */
void read_health(struct reader *reader);

#endif
