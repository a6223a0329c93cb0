/* SPDX-License-Identifier: BSD-2-Clause */
#include "policy/policy.h"
#include "read/net/kinds.h"

/* In the order in which libfabric loads the plugin's files. */
const struct nic_kind nic_kinds[NIC_KIND_COUNT] = {
	{"verbs", verbs_count, verbs_read, .uses_ip = true},
	{"efa", efa_count, efa_read, .opt_in = true},
	{"cxi", cxi_count, cxi_read, .opt_in = true},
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
	return kind->count(&reader, 1) || reader.resource_error;
}

static bool is_opted_in(const struct nic_kind *kind)
{
	const struct policy *policy = policy_find(
		setting_from_environment(kind->provider, SETTING_POLICY));

	return kind->opt_in && policy && policy->plan;
}

const struct nic_kind *nic_kind_of_machine(struct reader *reader)
{
	const struct nic_kind *commonest = nic_kinds;
	size_t most = 0;

	for (const struct nic_kind *kind = nic_kinds;
	     kind < nic_kinds + NIC_KIND_COUNT; kind++) {
		size_t count = kind->count(reader, SIZE_MAX);

		if (count && is_opted_in(kind))
			return kind;
		if (count > most) {
			commonest = kind;
			most = count;
		}
	}
	return commonest;
}
