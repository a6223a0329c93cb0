/* SPDX-License-Identifier: BSD-2-Clause */
#include "show/show.h"

static json_t *first_nics_json(const struct nic_ranking *ranking, size_t count)
{
	json_t *names = json_array();

	for (size_t i = 0; i < count; i++)
		json_append(names,
			    json_of_name(ranking->candidates[i].nic->name));
	return names;
}

static json_t *row_json(const struct choices *choices, const struct choice *row)
{
	const struct nic_ranking *other = row->for_libfabric;
	json_t *object, *more, *distances = json_array();
	const struct nic *first = choice_first(row);

	for_each_nic(nic, choices)
		json_append(distances,
			    json_of_distance(choice_candidate(row, nic)));
	if (row->gpu)
		object = json_pack("{s:o, s:o, s:s}", "pci",
				   json_of_pci(row->gpu->addr), "number",
				   json_of_id(row->number), "vendor",
				   gpu_vendor_names[row->gpu->vendor]);
	else
		object = json_object();
	more = json_pack("{s:o, s:o, s:o, s:o, s:o}", "numa",
			 json_of_id(row->numa), "nic",
			 json_of_name(first ? first->name : NULL), "nics",
			 first_nics_json(row->ranking, row->assigned_count),
			 "libfabric_nics",
			 other ? first_nics_json(other, other->assigned_count) :
				 json_null(),
			 "distances", distances);
	return json_merge(object, more);
}

static json_t *interfaces_json(const struct nic *nic)
{
	json_t *names = json_array();

	for (size_t i = 0; i < nic->interface_count; i++)
		json_append(names, json_of_name(nic->interfaces[i].name));
	return names;
}

static json_t *bond_json(const struct bond *bond)
{
	json_t *members;

	if (!bond->name[0])
		return json_null();
	members = json_array();
	for (size_t i = 0; i < bond->member_count; i++)
		json_append(members,
			    json_pack("{s:o, s:b}", "name",
				      json_of_name(bond->members[i].name), "up",
				      bond->members[i].up));
	return json_pack("{s:o, s:I, s:b, s:o}", "name",
			 json_of_name(bond->name), "mbps",
			 (json_int_t) bond->mbps, "shared", bond->shared,
			 "members", members);
}

static json_t *nic_json(const struct machine *machine, const struct nic *nic)
{
	return json_pack("{s:o, s:i, s:o, s:o, s:s, s:s, s:o, s:o, s:o}",
			 "name", json_of_name(nic->name), "port", nic->port,
			 "pci", json_of_pci(nic->addr), "numa",
			 json_of_id(machine_place(machine, nic->addr)->numa),
			 "state", nic_state(nic), "link_layer",
			 link_layer_names[nic->link_layer], "gbps",
			 json_of_gbps(nic_mbps(nic)), "interfaces",
			 interfaces_json(nic), "bond", bond_json(&nic->bond));
}

void show_json(const struct choices *choices)
{
	json_t *gpus = json_array(), *numas = json_array(),
	       *nics = json_array(), *object;

	for (size_t i = 0; i < choices->count; i++)
		json_append(choices->rows[i].gpu ? gpus : numas,
			    row_json(choices, &choices->rows[i]));
	for (size_t i = 0; i < choices->machine->nic_count; i++)
		json_append(nics, nic_json(choices->machine, choices->nics[i]));
	object = json_pack("{s:s, s:o, s:o, s:o}", "policy",
			   policy_names[choices->policy], "gpus", gpus,
			   "numa_nodes", numas, "nics", nics);
	if (choices->count)
		json_add_in_force(object, choices->plans);
	json_print(object, stdout);
}
