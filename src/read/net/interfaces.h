/* SPDX-License-Identifier: BSD-2-Clause */
/* A NIC's network interfaces, and the bond that may lie behind them. */
#ifndef NICAFF_READ_NET_INTERFACES_H
#define NICAFF_READ_NET_INTERFACES_H

#include "read/reader.h"

void interface_add(struct reader *reader, struct nic *nic, struct span name);

/* 0 if unknown.  Each read takes the kernel's RTNL lock. */
uint64_t interface_mbps(struct reader *reader, const char *interface);

/* One of an interface's IPv4 sysctls, or of "all"; UNKNOWN if unreadable. */
int interface_sysctl(struct reader *reader, const char *interface,
		     const char *name);

/* Those that an RDMA device's speed depends on.  The reader is in its folder.
 */
void read_interfaces(struct reader *reader, struct nic *nic);

/* Adds the VLANs, bridges and macvlans that run on each NIC. */
void read_virtual_interfaces(struct reader *reader);

#endif
