/* SPDX-License-Identifier: BSD-2-Clause */
#include "traffic/traffic.h"

static const char *const state_names[COUNT_STATE_COUNT] = {
	[COUNT_EXACT] = "exact",   [COUNT_STOPPED] = "stopped",
	[COUNT_RESET] = "reset",   [COUNT_VANISHED] = "vanished",
	[COUNT_ABSENT] = "absent",
};

static const char *const unit_names[UNIT_COUNT] = {
	[UNIT_BYTES] = "bytes",
	[UNIT_PACKETS] = "packets",
};

static const char *const verdict_names[VERDICT_COUNT] = {
	[VERDICT_IDLE] = "idle",
	[VERDICT_OUTSIDE] = "outside-plan",
};

static json_t *owners_json(const struct choices *choices, const struct nic *nic)
{
	json_t *owners = json_array();

	for_each_row(row, choices)
		if (row->gpu && choice_has(row, nic))
			json_append(owners,
				    json_pack("{s:o, s:o}", "pci",
					      json_of_pci(row->gpu->addr),
					      "number",
					      json_of_id(row->number)));
	return owners;
}

static json_t *amount_json(const struct load *load, enum direction way)
{
	return load_is_known(load) ?
		       json_integer((json_int_t) load->count.amounts[way]) :
		       json_null();
}

static json_t *rate_json(const struct load *load, enum direction way,
			 double seconds)
{
	return load_is_known(load) ?
		       json_real((double) load->count.amounts[way] / seconds) :
		       json_null();
}

static json_t *load_json(const struct loads *loads, const struct load *load)
{
	return json_pack(
		"{s:o, s:i, s:s, s:o, s:s, s:s?, s:o, s:o, s:o, s:o, s:s?, "
		"s:o}",
		"name", json_of_name(load->nic->name), "port", load->nic->port,
		"state", nic_state(load->nic), "gpus",
		owners_json(loads->choices, load->nic), "counters",
		state_names[load->count.state], "unit",
		load_is_known(load) ? unit_names[load->count.unit] : NULL,
		"sent", amount_json(load, SENT), "received",
		amount_json(load, RECEIVED), "sent_per_second",
		rate_json(load, SENT, loads->seconds), "received_per_second",
		rate_json(load, RECEIVED, loads->seconds), "verdict",
		verdict_names[load->verdict], "shares_wire_with",
		json_of_name(load->phys_port ? load->phys_port->name : NULL));
}

void traffic_json(const struct loads *loads, FILE *out)
{
	json_t *nics = json_array();

	for (size_t i = 0; i < loads->count; i++)
		json_append(nics, load_json(loads, &loads->items[i]));
	json_print(json_pack("{s:s, s:f, s:o}", "scope", "node", "seconds",
			     loads->seconds, "nics", nics),
		   out);
}
