/* SPDX-License-Identifier: BSD-2-Clause */
#include "choices.h"
#include "text.h"

static json_t *row_json(const struct choices *choices, const struct choice *row)
{
	json_t *nic = json_of_name(row->nic ? row->nic->name : NULL);
	json_t *distances = json_array();

	for (size_t i = 0; i < choices->node->nic_count; i++)
		json_array_append_new(
			distances,
			json_of_distance(choices->nics[i],
					 choice_distance(choices, row,
							 choices->nics[i])));
	if (!row->gpu)
		return json_pack("{s:i, s:o, s:o}", "numa", row->numa, "nic",
				 nic, "distances", distances);
	return json_pack(
		"{s:o, s:o, s:s, s:o, s:o, s:o}", "pci",
		json_of_pci(row->gpu->addr), "number", json_of_id(row->number),
		"vendor", gpu_vendor_names[row->gpu->vendor], "numa",
		json_of_id(row->numa), "nic", nic, "distances", distances);
}

static json_t *nic_json(const struct node *node, const struct nic *nic)
{
	return json_pack(
		"{s:o, s:i, s:o, s:o, s:s, s:s, s:o, s:o, s:o}", "name",
		json_of_name(nic->name), "port", nic->port, "pci",
		json_of_pci(nic->addr), "numa",
		json_of_id(node_place(node, nic->addr)->numa), "state",
		nic_state(nic), "link_layer", link_layer_names[nic->link_layer],
		"gbps", json_of_gbps(nic_mbps(nic)), "interfaces",
		json_of_netdevs(nic), "bond", json_of_bond(&nic->bond));
}

void show_json(const struct choices *choices)
{
	json_t *gpus = json_array(), *numas = json_array(),
	       *nics = json_array();

	for (size_t i = 0; i < choices->count; i++)
		json_array_append_new(choices->rows[i].gpu ? gpus : numas,
				      row_json(choices, &choices->rows[i]));
	for (size_t i = 0; i < choices->node->nic_count; i++)
		json_array_append_new(
			nics, nic_json(choices->node, choices->nics[i]));
	json_print(json_pack("{s:s, s:o, s:o, s:o}", "policy",
			     choices->policy->name, "gpus", gpus, "numa_nodes",
			     numas, "nics", nics),
		   stdout);
}
