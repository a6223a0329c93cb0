/* SPDX-License-Identifier: BSD-2-Clause */
/* UCX, whose one list of devices serves its RDMA transports and tcp alike. */
#include <stdio.h>

#include "common/pins/stacks.h"
#include "read/job/tasks.h"
#include "read/job/ucx.h"

/* It aborts on a longer list. */
#define UCX_MAX_DEVICES 64

/* It keeps 31 bytes of NAME:PORT, and reads "[" as the start of a range. */
static const struct list_syntax syntax = {"UCX_NET_DEVICES", "", ",[", 29};

/* UCX prefers IPv4, and every port has a link-local address. */
static bool counts_for_ucx(const struct nic *nic, const struct subnet *subnet)
{
	if (nic->address == ADDRESS_IPV4)
		return subnet->family == AF_INET;
	return subnet->address[0] != 0xfe ||
	       (subnet->address[1] & 0xc0) != 0x80;
}

static bool on_other_subnets(const struct nic *a, const struct nic *b)
{
	bool known = false;

	for (size_t i = 0; i < a->subnet_count; i++) {
		for (size_t j = 0; j < b->subnet_count; j++) {
			if (!counts_for_ucx(a, &a->subnets[i]) ||
			    !counts_for_ucx(b, &b->subnets[j]))
				continue;
			if (subnet_holds(&a->subnets[i], &b->subnets[j]))
				return false;
			known = true;
		}
	}
	return known;
}

/* Subnets alone prove nothing, since routed rails have one each. */
static bool are_apart(const struct nic *a, const struct nic *b,
		      const struct ucx_settings *ucx)
{
	if (a->link_layer != b->link_layer)
		return false;
	if (a->link_layer == LINK_INFINIBAND)
		return a->gid_prefix && b->gid_prefix &&
		       a->gid_prefix != b->gid_prefix;
	return ucx->needs_one_subnet &&
	       (ucx->has_prefix_length || on_other_subnets(a, b));
}

static bool has_rails_apart(struct nic_list node,
			    const struct ucx_settings *ucx)
{
	for (size_t i = 0; i < node.count; i++)
		for (size_t j = 0; j < i; j++)
			if (are_apart(node.nics[i], node.nics[j], ucx))
				return true;
	return false;
}

/* Only a map can give a node such NICs. */
static void note_mixed_link_layers(struct nic_list node)
{
	bool has[LINK_LAYER_COUNT] = {0};

	for (size_t i = 0; i < node.count; i++)
		has[node.nics[i]->link_layer] = true;
	if (has[LINK_INFINIBAND] && has[LINK_ETHERNET])
		note_for_node("some ranks' NICs are InfiniBand and some "
			      "Ethernet, which cannot reach each other; "
			      "correct the map, or add --per-node");
}

/* Returns how many it has added. */
static size_t add_tcp_interfaces(struct reader *reader, char **text)
{
	size_t count;
	struct interface *interfaces = read_tcp_interfaces(reader, &count);

	for (size_t i = 0; i < count; i++) {
		char *longer;

		if (asprintf(&longer, "%s,%s", *text, interfaces[i].name) < 0)
			need_memory(NULL);
		free(*text);
		*text = longer;
	}
	free(interfaces);
	return count;
}

void pin_ucx(struct pinning *pinning)
{
	const struct selection *selection = &pinning->selection;
	struct reader reader = {0};
	struct ucx_settings ucx = read_ucx_settings(&reader);
	struct nic_list list = selection->task;
	size_t count;
	char *text;

	if (!ucx.allows_rdma)
		return;
	if (ucx.file_names_devices && !pinning->request.force) {
		note_that_it_stays(syntax.variable, " in ucx.conf");
		return;
	}
	if (pinning->request.per_node || has_rails_apart(selection->node, &ucx))
		list = selection->node;
	else
		note_mixed_link_layers(selection->node);
	text = list_text(&syntax, list);
	if (!text)
		return;

	/* A batch script may yet choose tcp for any of its commands. */
	count = list.count;
	if (ucx.asks_for_tcp || task_is_batch_script())
		count += add_tcp_interfaces(&reader, &text);
	need_resources(reader.resource_error);

	if (count <= UCX_MAX_DEVICES)
		pins_set(&pinning->pins, syntax.variable, text);
	else
		note_for_node("UCX takes only %d of the %zu devices, so %s is "
			      "left alone",
			      UCX_MAX_DEVICES, count, syntax.variable);
	free(text);
}
