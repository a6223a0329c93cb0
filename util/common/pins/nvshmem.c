/* SPDX-License-Identifier: BSD-2-Clause */
/* NVSHMEM, and DeepEP on top of it. */
#include <string.h>

#include "common/pins/stacks.h"

#define PE_MAPPING "NVSHMEM_HCA_PE_MAPPING"

static const struct list_syntax syntax = {"NVSHMEM_HCA_LIST", "",
					  ",:", NIC_NAME_SIZE};

static void pin_list(struct pinning *pinning, struct nic_list list,
		     bool is_the_ranks_own)
{
	const char *users = users_value(syntax.variable);
	char *text = list_text(&syntax, list);

	if (!text)
		return;
	pins_set(&pinning->pins, syntax.variable, text);
	pins_set(&pinning->pins, PE_MAPPING, NULL);

	/* On a longer list, it would give DeepEP's every process the first. */
	if (!users || pinning->request.force || !strcmp(users, text))
		pins_set(&pinning->pins, "NVSHMEM_ENABLE_NIC_PE_MAPPING",
			 is_the_ranks_own ? "1" : NULL);
	free(text);
}

static void pin_deep_ep(struct pins *pins, struct nic_list list,
			const struct nic *first)
{
	uint64_t mbps = UINT64_MAX;

	for (size_t i = 0; i < list.count; i++)
		if (nic_mbps(list.nics[i]) < mbps)
			mbps = nic_mbps(list.nics[i]);
	pins_set(pins, "EP_NIC_NAME", first ? first->name : NULL);
	pins_set(pins, "EP_OVERRIDE_RDMA_GBS",
		 mbps ? decimal_text(mbps / 8).text : NULL);
}

void pin_nvshmem(struct pinning *pinning)
{
	const struct selection *selection = &pinning->selection;
	const struct nic *first = selection->first;
	struct nic_list list = selection->task;

	if (pinning->request.per_node) {
		first = NULL;
		list = selection->node;
	} else if (first) {
		list = (struct nic_list){&first, 1};
	}

	/* Any list would overrule it. */
	if (users_value(PE_MAPPING) && !pinning->request.force)
		note_that_it_stays(PE_MAPPING, "");
	else
		pin_list(pinning, list, first);
	pin_deep_ep(&pinning->pins, list, first);
}
