/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel's RDMA devices, of which two providers each drive some. */
#ifndef NICAFF_READ_NET_RDMA_H
#define NICAFF_READ_NET_RDMA_H

#include "read/reader.h"

/* Of the device whose folder the reader has entered. */
typedef bool rdma_test(struct reader *reader);

size_t rdma_count(struct reader *reader, rdma_test *is_ours, size_t enough);
void rdma_read(struct reader *reader, rdma_test *is_ours);

bool rdma_is_efa(struct reader *reader);

/* The next active port after that one, or 0; likewise in the folder. */
int rdma_next_active_port(struct reader *reader, int port);

#endif
