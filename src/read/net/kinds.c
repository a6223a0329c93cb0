/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/kinds.h"

static const struct {
	size_t (*count)(struct reader *reader, size_t enough);
	void (*read)(struct reader *reader);
} sources[NIC_KIND_COUNT] = {
	[NIC_KIND_VERBS] = {verbs_count, verbs_read},
	[NIC_KIND_EFA] = {efa_count, efa_read},
	[NIC_KIND_CXI] = {cxi_count, cxi_read},
};

size_t nic_kind_count(struct reader *reader, const struct nic_kind *kind,
		      size_t enough)
{
	return sources[kind - nic_kinds].count(reader, enough);
}

bool nic_kind_is_present(const struct nic_kind *kind)
{
	struct reader reader = {0};

	/* What cannot be read now may well be there. */
	return nic_kind_count(&reader, kind, 1) || reader.resource_error;
}

void nic_kind_read(struct reader *reader, const struct nic_kind *kind)
{
	sources[kind - nic_kinds].read(reader);
}
