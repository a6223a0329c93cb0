/* SPDX-License-Identifier: BSD-2-Clause */
/* Facts that no plan needs.  Only the command reads them. */
#ifndef NICAFF_READ_HEALTH_H
#define NICAFF_READ_HEALTH_H

#include "read/reader.h"

/* The NICs' GID prefixes, and the limits of the PCIe links. */
void read_health(struct reader *reader);

#endif
