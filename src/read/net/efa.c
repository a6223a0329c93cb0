/* SPDX-License-Identifier: BSD-2-Clause */
/* Amazon's Elastic Fabric Adapters: RDMA devices that verbs cannot use. */
#include "read/net/kinds.h"
#include "read/net/rdma.h"
#include "read/sysfs.h"

bool rdma_is_efa(struct reader *reader)
{
	char buf[256];

	return span_is(sysfs_last_name_in(sysfs_link(reader, buf, sizeof(buf),
						     "device/driver")),
		       "efa");
}

size_t efa_count(struct reader *reader, size_t enough)
{
	return rdma_count(reader, rdma_is_efa, enough);
}

void efa_read(struct reader *reader)
{
	rdma_read(reader, rdma_is_efa);
}
