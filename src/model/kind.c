/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/span.h"
#include "model/kind.h"

/* In the order in which libfabric loads the plugin's files. */
const struct nic_kind nic_kinds[NIC_KIND_COUNT] = {
	[NIC_KIND_VERBS] = {"verbs", "FI_VERBS_", .uses_ip = true},
	[NIC_KIND_EFA] = {"efa", "FI_EFA_", .opt_in = true},
	[NIC_KIND_CXI] = {"cxi", "FI_CXI_", .opt_in = true},
};

const struct nic_kind *nic_kind_find(const char *provider)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++)
		if (!provider || span_is(span_trim(span_of(provider)),
					 nic_kinds[i].provider))
			return &nic_kinds[i];
	return NULL;
}
