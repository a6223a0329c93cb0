/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding more of a NIC's interfaces than its speed takes. */
#ifndef NICAFF_READ_INTERFACES_H
#define NICAFF_READ_INTERFACES_H

#include "read/reader.h"

/* Adds the VLANs, bridges and macvlans that run on the NIC. */
void read_upper_interfaces(struct reader *reader, struct nic *nic);

#endif
