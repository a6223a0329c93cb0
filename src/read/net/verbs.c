/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs of the verbs provider: InfiniBand, RoCE and iWARP. */
#include "read/net/kinds.h"
#include "read/net/rdma.h"

static bool is_verbs(struct reader *reader)
{
	return !rdma_is_efa(reader);
}

size_t verbs_count(struct reader *reader, size_t enough)
{
	return rdma_count(reader, is_verbs, enough);
}

void verbs_read(struct reader *reader)
{
	rdma_read(reader, is_verbs);
}
