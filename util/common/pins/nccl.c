/* SPDX-License-Identifier: BSD-2-Clause */
/* NCCL, which may fail to build its rings if a node's ranks see other NICs. */
#include "common/pins/stacks.h"

static void pin_nccl(struct pins *pins, const struct stack *stack,
		     const struct selection *selection)
{
	struct nic_list list = selection->request.nccl_per_rank ?
				       selection->task :
				       selection->node;
	size_t ports = count_ports(&list), depth = stack->max_entries + 1;

	/* A list that is too long loses each GPU's last NICs, and no GPU. */
	while (count_ports(&list) > stack->max_entries && --depth)
		list = nics_of_node(selection->plan, depth);
	if (ports > stack->max_entries && depth)
		note_for_node("NCCL reads only %zu of the %zu ports, so it "
			      "gets each GPU's first %zu NICs",
			      stack->max_entries, ports, depth);
	pin_list(pins, stack, &list, "");
}

const struct stack nccl_stack = {
	.variable = "NCCL_IB_HCA",
	.prefix = "=", /* or mlx5_1 would mean mlx5_10 too */
	.reserved = ",:",
	.max_name = NIC_NAME_SIZE,
	.max_entries = NCCL_MAX_ENTRIES,
	.setting = nccl_setting,
	.pin = pin_nccl,
};
