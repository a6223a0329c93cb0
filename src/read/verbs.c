/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs of the verbs provider: InfiniBand, RoCE and iWARP. */
#include "read/kinds.h"
#include "read/rdma.h"

static bool is_verbs(struct reader *reader, const char *name)
{
	return !rdma_is_efa(reader, name);
}

bool verbs_is_present(struct reader *reader)
{
	return rdma_is_present(reader, is_verbs);
}

void verbs_read(struct reader *reader)
{
	rdma_read(reader, is_verbs);
}
