/* SPDX-License-Identifier: BSD-2-Clause */
/* NVSHMEM, and DeepEP on top of it. */
#include "common/pins/stacks.h"

#define PE_MAPPING "NVSHMEM_HCA_PE_MAPPING"

static void pin_deep_ep(struct pins *pins, const struct nic_list *list)
{
	uint64_t mbps = UINT64_MAX;

	for (size_t i = 0; i < list->count; i++)
		if (nic_mbps(list->nics[i]) < mbps)
			mbps = nic_mbps(list->nics[i]);
	if (list->count == 1)
		pins_set(pins, "EP_NIC_NAME", list->nics[0]->name);
	if (mbps)
		pins_set(pins, "EP_OVERRIDE_RDMA_GBS",
			 decimal_text(mbps / 8).text);
}

static void pin_nvshmem(struct pins *pins, const struct stack *stack,
			const struct selection *selection)
{
	const struct nic_list *list = &selection->task;
	bool has_mapping = span_of(getenv(PE_MAPPING)).len;

	if (selection->request.per_node)
		list = &selection->node;
	else if (selection->firsts.count == 1)
		list = &selection->firsts;

	/* A list would overrule the user's mapping. */
	if (has_mapping && !pins->force) {
		note_that_it_stays(PE_MAPPING, "");
	} else {
		pin_list(pins, stack, list, "");
		if (has_mapping)
			pins_impose(pins, PE_MAPPING, NULL);
	}
	pin_deep_ep(pins, list);
}

const struct stack nvshmem_stack = {
	.variable = "NVSHMEM_HCA_LIST",
	.prefix = "",
	.reserved = ",:",
	.max_name = NIC_NAME_SIZE,
	.max_entries = 48,
	.pin = pin_nvshmem,
};
