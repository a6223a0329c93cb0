/* SPDX-License-Identifier: BSD-2-Clause */
/* What the kernel says of the NICs, read without the code under test. */
#ifndef NICAFF_FABTESTS_SYSFS_H
#define NICAFF_FABTESTS_SYSFS_H

#include <stdbool.h>
#include <stdint.h>

/* These are about the tested provider's NICs. */
bool sysfs_has_nic(void);
bool sysfs_has_all_ports_down(void);

/* The pattern of their device files, if none can be opened; else NULL. */
const char *sysfs_missing_devices(void);

/* In bit/s.  0 unless the NIC is the only RDMA device of a bond. */
uint64_t sysfs_bond_speed(const char *nic);

#endif
