/* SPDX-License-Identifier: BSD-2-Clause */
#include "reach/reach.h"

size_t node_pair_count(const struct node *node)
{
	return SIDE_COUNT * node->rails * node->rails;
}

struct pair node_pair(const struct node *node, size_t index)
{
	return (struct pair){.side = index / node->rails % SIDE_COUNT,
			     .from = index % node->rails,
			     .to = index / node->rails / SIDE_COUNT};
}

size_t node_pair_index(const struct node *node, struct pair pair)
{
	return (pair.to * SIDE_COUNT + pair.side) * node->rails + pair.from;
}

enum stage node_pair_stage(const struct node *node, struct pair pair)
{
	const struct node *peer = node->sides[pair.side];
	size_t apart = (pair.from + node->rails - pair.to) % node->rails;

	if (!peer || !peer->nics[pair.from].address_size ||
	    !node->nics[pair.to].address_size)
		return STAGE_NEVER;
	if (!apart)
		return pair.side == SIDE_SELF ? STAGE_NEVER : STAGE_RAIL;
	return apart == 1 || apart == node->rails - 1 ? STAGE_NEXT_RAIL :
							STAGE_ANY_RAIL;
}

static json_t *nic_to_json(const struct node_nic *nic)
{
	json_t *address = json_array();

	for (size_t i = 0; i < nic->address_size; i++)
		json_append(address, json_integer(nic->address[i]));
	return json_pack("{s:o, s:i, s:o, s:o}", "name",
			 json_of_name(nic->name), "mtu", nic->mtu, "address",
			 address, "error",
			 json_string(printable(nic->error).text));
}

json_t *node_to_json(const struct node *node)
{
	json_t *nics = json_array();

	for (size_t i = 0; i < node->rails; i++)
		json_append(nics, nic_to_json(&node->nics[i]));
	return need_memory(
		json_pack("{s:s, s:o}", "name", node->name, "nics", nics));
}

static bool nic_from_json(struct node_nic *nic, json_t *value)
{
	const char *name, *error;
	json_t *address;

	if (json_unpack(value, "{s:s, s:i, s:o, s:s}", "name", &name, "mtu",
			&nic->mtu, "address", &address, "error", &error) ||
	    json_array_size(address) > sizeof(nic->address))
		return false;
	span_copy(span_of(name), nic->name, sizeof(nic->name));
	span_copy(span_of(error), nic->error, sizeof(nic->error));
	nic->address_size = json_array_size(address);
	for (size_t i = 0; i < nic->address_size; i++)
		nic->address[i] = (uint8_t) json_integer_value(
			json_array_get(address, i));
	return true;
}

bool node_from_json(struct node *node, json_t *value)
{
	const char *name;
	json_t *nics;

	if (json_unpack(value, "{s:s, s:o}", "name", &name, "nics", &nics) ||
	    !*name || json_array_size(nics) > MAX_RAILS)
		return false;
	node->rails = json_array_size(nics);
	need_memory(ARRAY_NEW(node->nics, node->rails));
	for (size_t i = 0; i < node->rails; i++)
		if (!nic_from_json(&node->nics[i], json_array_get(nics, i)))
			return false;
	span_copy(span_of(name), node->name, sizeof(node->name));
	return true;
}

bool node_set_arrivals(struct node *node, const char *digits)
{
	size_t count = node_pair_count(node);

	if (!digits || strspn(digits, "012") != count || digits[count])
		return false;
	node->arrivals = need_memory(strdup(digits));
	return true;
}

void node_free(struct node *node)
{
	free(node->nics);
	free(node->arrivals);
}
