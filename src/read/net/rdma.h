/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel's RDMA devices, of which two providers each drive some. */
#ifndef NICAFF_READ_NET_RDMA_H
#define NICAFF_READ_NET_RDMA_H

#include "read/reader.h"

typedef bool rdma_test(struct reader *reader, const char *name);

size_t rdma_count(struct reader *reader, rdma_test *is_ours, size_t enough);
void rdma_read(struct reader *reader, rdma_test *is_ours);

bool rdma_is_efa(struct reader *reader, const char *name);

/* The active ports after nic->port, which is the first, as in active_ports. */
uint32_t rdma_later_ports(struct reader *reader, const struct nic *nic);

/* The first four groups of a GID, which verbs also takes as the fabric. */
uint64_t rdma_gid_prefix(struct reader *reader, const struct nic *nic);

#endif
