/* SPDX-License-Identifier: BSD-2-Clause */
/* What only the command needs to know of a NIC's ports. */
#ifndef NICAFF_READ_NET_PORTS_H
#define NICAFF_READ_NET_PORTS_H

#include "read/reader.h"

void read_port_health(struct reader *reader, struct nic *nic);

#endif
