/* SPDX-License-Identifier: BSD-2-Clause */
/* UCX, whose one list of devices serves its RDMA transports and tcp alike. */
#include "common/pins/stacks.h"
#include "read/job/ucx.h"

/* UCX prefers IPv4, and every port has a link-local address.  NULL if none. */
static const struct subnet *subnet_of(const struct nic *nic)
{
	for (size_t i = 0; i < nic->subnet_count; i++) {
		const struct subnet *subnet = &nic->subnets[i];
		bool link_local = subnet->address[0] == 0xfe &&
				  (subnet->address[1] & 0xc0) == 0x80;

		if (subnet->family == AF_INET ||
		    (nic->address != ADDRESS_IPV4 && !link_local))
			return subnet;
	}
	return NULL;
}

/* From 1.19, UCX sends only on the NIC with the best route to its peer. */
static bool are_on_one_link(const struct nic *a, const struct nic *b)
{
	if (a->link_layer != b->link_layer)
		return false;
	if (a->link_layer == LINK_INFINIBAND)
		return a->gid_prefix == b->gid_prefix;
	return subnet_of(a) && subnet_of(b) &&
	       subnet_of(a)->prefix == subnet_of(b)->prefix &&
	       subnet_holds(subnet_of(a), subnet_of(b));
}

bool ucx_reaches_all_rails(const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	const struct nic *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < machine->nic_count; i++) {
		if (!plan->verdicts[i].handed_out)
			continue;
		if (!count++)
			first = &machine->nics[i];
		else if (!are_on_one_link(first, &machine->nics[i]))
			return false;
	}
	if (count < 2)
		return true;

	/* With a prefix length of its own, UCX divides the subnet further. */
	if (first->link_layer != LINK_INFINIBAND) {
		struct stack_setting length =
			ucx_setting("UCX_*ROCE_SUBNET_PREFIX_LEN");

		if (length.origin && !span_is(span_of(length.value), "auto"))
			return false;
	}
	return !plan_has_rails_apart(plan, NULL);
}

static bool may_use_rdma(void)
{
	static const char *const families[] = {"rc", "ud", "dc"};
	struct stack_setting transports = ucx_setting("UCX_TLS");
	struct span rest = span_of(transports.value), name;
	bool negated = span_skip(&rest, "^");
	const unsigned int all = (1 << ARRAY_SIZE(families)) - 1;
	unsigned int named = 0;

	/* "rc_mlx5" is enough to allow RDMA, but "^rc_mlx5" leaves rc_verbs. */
	while (span_next(&rest, ",", &name)) {
		span_skip(&name, "\\");
		if (!negated)
			name = span_take_until(&name, "_");
		if (span_is(name, "ib") || span_is(name, "all"))
			named = all;
		for (size_t i = 0; i < ARRAY_SIZE(families); i++)
			named |= (unsigned int) span_is(name, families[i]) << i;
	}
	return !transports.origin || (negated ? named != all : named != 0);
}

/* For such a rank, UCX must choose. */
static bool may_use_no_gpu(const struct plan *plan)
{
	return plan_spreads_ranks(plan) &&
	       process_may_use_no_gpu(plan->input.machine, plan->input.process,
				      plan->target.addr);
}

static void pin_ucx(struct pins *pins, const struct stack *stack,
		    const struct selection *selection)
{
	const struct nic_list *list = &selection->task;
	struct reader reader = {0};
	char interfaces[2048]; /* room for more than UCX takes */

	if (selection->request.per_node ||
	    !ucx_reaches_all_rails(selection->plan) ||
	    (selection->is_for_one_rank && may_use_no_gpu(selection->plan)))
		list = &selection->node;

	/* UCX drives no iWARP device, and takes tcp there. */
	for (size_t i = 0; i < list->count; i++)
		if (list->nics[i]->is_iwarp)
			return;
	if (!may_use_rdma())
		return;

	/* The program may yet pick tcp. */
	if (read_tcp_interfaces(&reader, interfaces, sizeof(interfaces)))
		pin_list(pins, stack, list, interfaces);
	need_resources(reader.resource_error);
}

const struct stack ucx_stack = {
	.variable = "UCX_NET_DEVICES",
	.prefix = "",
	.reserved = ",[",  /* the start of a range */
	.max_name = 29,	   /* it keeps 31 bytes of NAME:PORT */
	.max_entries = 64, /* it aborts on more */
	.setting = ucx_setting,
	.pin = pin_ucx,
};
