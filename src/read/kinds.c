/* SPDX-License-Identifier: BSD-2-Clause */
#include "config/settings.h"
#include "read/kinds.h"

/* In the order in which libfabric loads the plugin's files. */
const struct nic_kind nic_kinds[NIC_KIND_COUNT] = {
	{"verbs", verbs_is_present, verbs_read, .uses_ip = true},
	{"efa", efa_is_present, efa_read, .opt_in = true},
	{"cxi", cxi_is_present, cxi_read, .opt_in = true},
};

const struct nic_kind *nic_kind_find(const char *provider)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++)
		if (!provider || span_is(span_trim(span_of(provider)),
					 nic_kinds[i].provider))
			return &nic_kinds[i];
	return NULL;
}

bool nic_kind_is_present(const struct nic_kind *kind)
{
	struct reader reader = {0};

	/* What cannot be read now may well be there. */
	return kind->is_present(&reader) || reader.shortage;
}

const struct nic_kind *nic_kind_of_machine(struct reader *reader)
{
	const struct nic_kind *first = NULL;

	for (const struct nic_kind *kind = nic_kinds;
	     kind < nic_kinds + NIC_KIND_COUNT; kind++) {
		bool has_policy =
			span_of(setting_from_environment(kind->provider,
							 SETTING_POLICY))
				.len;

		if ((first && !has_policy) || !kind->is_present(reader))
			continue;
		if (has_policy)
			return kind;
		first = kind;
	}
	return first ? first : nic_kinds;
}
