/* SPDX-License-Identifier: BSD-2-Clause */
/* A list for each rank is safe only if any two ranks' NICs can connect. */
#include "policy/steps.h"

#define CONSEQUENCE ", so every rank gets the same list"

bool plan_spreads_ranks(const struct plan *plan)
{
	return plan->input.policy == POLICY_AUTO &&
	       (!plan->chosen || plan->target.kind == TARGET_GPU_RANK ||
		plan->target.kind == TARGET_CPU);
}

/* An Ethernet port's prefix says nothing of its network. */
static bool are_on_two_fabrics(const struct nic *a, const struct nic *b)
{
	return a->link_layer != b->link_layer ||
	       (a->link_layer == LINK_INFINIBAND && a->gid_prefix &&
		b->gid_prefix && a->gid_prefix != b->gid_prefix);
}

static const char *interface_of(const struct nic *nic)
{
	if (nic->source.interface[0])
		return nic->source.interface;
	return nic->interface_count ? nic->interfaces->name : nic->name;
}

static void report_pair(enum rails_state state, const struct nic *from,
			const struct nic *to, const char *setting,
			struct reports *reports)
{
	const char *cause = "there is no route between their addresses";
	struct sentence remedy = sentence(
		"add a route from %s to the subnet of %s, and so for each rail",
		interface_of(from), interface_of(to));

	if (state == RAILS_NOT_LOCAL) {
		cause = "the kernel refuses packets from its own addresses";
		remedy =
			sentence("set the sysctls accept_local=1, arp_ignore=1 "
				 "and rp_filter=2 for %s and the other rails",
				 interface_of(to));
	} else if (state == RAILS_ARP_FILTERED) {
		cause = "arp_filter keeps it from answering";
		remedy = sentence(
			"set the sysctls arp_filter=0 and arp_ignore=1 for all "
			"and for %s and the other rails",
			interface_of(to));
	}
	report_add(
		reports, REPORT_RAILS_APART,
		sentence("%s, or set %s=isolated", remedy.text, setting).text,
		"%s cannot reach %s, as %s" CONSEQUENCE, from->name, to->name,
		cause);
}

static bool routes_are_missing(const struct plan *plan, const char *setting,
			       struct reports *reports)
{
	const struct machine *machine = plan->input.machine;
	const struct nic *from = machine_nic(machine, machine->rails.from);
	const struct nic *to = machine_nic(machine, machine->rails.to);

	if (machine->rails.state == RAILS_NO_ANSWER) {
		report_add(reports, REPORT_RAILS_APART,
			   sentence("set %s to connected or isolated", setting)
				   .text,
			   "the kernel cannot be asked whether the NICs reach "
			   "each other" CONSEQUENCE);
		return true;
	}

	/* A capture may be replayed with another network than its own. */
	if (machine->rails.state < RAILS_NO_ROUTE || !from || !to ||
	    !plan_verdict_on(plan, from)->handed_out ||
	    !plan_verdict_on(plan, to)->handed_out)
		return false;
	report_pair(machine->rails.state, from, to, setting, reports);
	return true;
}

bool plan_has_rails_apart(const struct plan *plan, struct reports *reports)
{
	const struct machine *machine = plan->input.machine;
	const struct config *config = plan->input.config;
	const char *provider = config->settings.provider;
	const struct nic *first = NULL;
	size_t count = 0;

	if (config->rails != RAILS_SET_TO_ASK)
		return config->rails == RAILS_SET_ISOLATED;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];

		if (!plan->verdicts[i].handed_out)
			continue;
		if (!count++)
			first = nic;
		if (are_on_two_fabrics(first, nic)) {
			report_add(reports, REPORT_RAILS_APART,
				   sentence("name one fabric's NICs in %s, or "
					    "set %s=isolated",
					    setting_variable(provider,
							     SETTING_NETWORK)
						    .text,
					    setting_variable(provider,
							     SETTING_RAILS)
						    .text)
					   .text,
				   "%s and %s are on different "
				   "fabrics" CONSEQUENCE,
				   first->name, nic->name);
			return true;
		}
	}
	return count > 1 &&
	       routes_are_missing(
		       plan, setting_variable(provider, SETTING_RAILS).text,
		       reports);
}

bool plan_stands_aside(const struct plan *plan, struct reports *reports)
{
	return plan_spreads_ranks(plan) && plan_has_rails_apart(plan, reports);
}
