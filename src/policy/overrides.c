/* SPDX-License-Identifier: BSD-2-Clause */
#include "policy/steps.h"

/* A name with a port says nothing of a NIC that works through another. */
static bool has_other_port(const struct nic *nic, struct span name)
{
	int port = nic_port_in_name(nic, name);

	return port != UNKNOWN && port != nic->port;
}

static bool is_meant(const struct override *override, const struct nic *nic)
{
	if (override->link_layer)
		return nic->link_layer == override->link_layer;
	for (size_t i = 0; i < nic->subnet_count; i++)
		if (subnet_holds(&override->subnet, &nic->subnets[i]))
			return true;
	return !override->subnet.family;
}

static void mark(const struct override *override, struct nic *nic)
{
	if (override->setting == SETTING_SPEED)
		nic->override_mbps = override->mbps;
	else if (override->setting == SETTING_EXCLUDE)
		nic->excluded = true;
	else if (override->link_layer && !nic->network_named)
		nic->network_named = NAMED_BY_LINK_LAYER;
	else if (!override->link_layer)
		nic->network_named = NAMED_ITSELF;
}

static void apply(const struct override *override, struct machine *machine)
{
	struct nic *nic = NULL;

	if (override->name.len) {
		while ((nic = machine_match_nic(machine, override->name, nic)))
			if (!has_other_port(nic, override->name))
				mark(override, nic);
		return;
	}
	if (override->setting == SETTING_SPEED)
		machine->override_mbps = override->mbps;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (is_meant(override, &machine->nics[i]))
			mark(override, &machine->nics[i]);
}

static bool names_network(const struct overrides *overrides)
{
	for (size_t i = 0; i < overrides->count; i++)
		if (overrides->items[i].setting == SETTING_NETWORK)
			return true;
	return false;
}

void overrides_apply(const struct overrides *overrides, struct machine *machine)
{
	/* It replaces the one that a capture was made with. */
	for (size_t i = 0; names_network(overrides) && i < machine->nic_count;
	     i++)
		machine->nics[i].network_named = NOT_NAMED;
	for (size_t i = 0; i < overrides->count; i++)
		apply(&overrides->items[i], machine);
}

/* Returns whether it had a complaint. */
static bool check_name(const struct settings *settings,
		       const struct override *override,
		       const struct machine *machine,
		       const struct machine *other, struct reports *reports)
{
	struct sentence source = setting_source(settings, override->setting);
	enum report_id id = setting_report_id(settings, override->setting);
	const struct nic *nic =
		machine_match_nic(machine, override->name, NULL);

	if (!nic && other)
		nic = machine_match_nic(other, override->name, NULL);
	if (!nic)
		report_add(reports, id,
			   override->setting == SETTING_NETWORK ?
				   "give infiniband, ethernet, IP subnets, or "
				   "names that fi_affinity shows" :
				   NIC_NAME_REMEDY,
			   "%s: unknown NIC \"%.*s\"", source.text,
			   SPAN_ARG(override->name));
	else if (has_other_port(nic, override->name))
		report_add(reports, id,
			   "leave the port out to mean the whole NIC",
			   "%s: \"%.*s\" is ignored, as %s is used through "
			   "port %d",
			   source.text, SPAN_ARG(override->name), nic->name,
			   nic->port);
	return !nic || has_other_port(nic, override->name);
}

void overrides_check(const struct config *config, const struct machine *machine,
		     const struct machine *other, struct reports *reports)
{
	const struct overrides *overrides = &config->overrides;
	bool said_why = false, found = false;

	for (size_t i = 0; i < overrides->count; i++) {
		const struct override *override = &overrides->items[i];

		if (override->name.len &&
		    check_name(&config->settings, override, machine, other,
			       reports))
			said_why |= override->setting == SETTING_NETWORK;
	}

	for (size_t i = 0; i < machine->nic_count; i++)
		found |= machine->nics[i].network_named &&
			 nic_is_usable(&machine->nics[i]);
	if (names_network(overrides) && !found && !said_why &&
	    machine_has_usable_nic(machine))
		report_add(
			reports,
			setting_report_id(&config->settings, SETTING_NETWORK),
			"see the NICs in fi_affinity show",
			"%s is ignored, as no usable NIC is on the network "
			"that it names",
			setting_source(&config->settings, SETTING_NETWORK)
				.text);
}
