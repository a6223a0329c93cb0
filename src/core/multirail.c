/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "core/entry.h"
#include "core/info.h"

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_endpoint(const struct fi_ep_attr *a,
			  const struct fi_ep_attr *b)
{
	if (!a || !b)
		return a == b;
	return a->type == b->type && a->protocol == b->protocol &&
	       a->protocol_version == b->protocol_version;
}

static bool same_fabric(const struct fi_fabric_attr *a,
			const struct fi_fabric_attr *b)
{
	if (!a || !b)
		return a == b;
	return same_text(a->prov_name, b->prov_name) &&
	       same_text(a->name, b->name);
}

static bool agree(const struct fi_info *a, const struct fi_info *b)
{
	return a->caps == b->caps && a->mode == b->mode &&
	       a->addr_format == b->addr_format &&
	       same_endpoint(a->ep_attr, b->ep_attr) &&
	       same_fabric(a->fabric_attr, b->fabric_attr);
}

static bool phys_port_is_taken(const struct machine *machine,
			       const struct nic *nic,
			       struct fi_info *const *rails, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (nics_share_phys_port(nic, entry_nic(machine, rails[i])))
			return true;
	return false;
}

/* The plan's order or, where every rank must get the same, by name. */
size_t info_pick_rails(struct fi_info *list, const struct plan *plan,
		       struct fi_info **rails, size_t max)
{
	const struct machine *machine = plan->input.machine;
	const struct nic_candidate *candidates = plan->chosen->candidates;
	bool by_name = plan_stands_aside(plan, NULL);
	size_t count = 0;

	for (size_t i = 0; i < machine->nic_count && count < max; i++) {
		const struct nic_candidate *candidate =
			by_name ? candidates : &candidates[i];
		struct fi_info *entry = list;

		while (by_name && candidate->nic != &machine->nics[i])
			candidate++;
		if (!candidate_is_on_network(candidate) ||
		    phys_port_is_taken(machine, candidate->nic, rails, count))
			continue;
		while (entry && (entry_nic(machine, entry) != candidate->nic ||
				 (count && !agree(entry, rails[0]))))
			entry = entry->next;
		if (entry)
			rails[count++] = entry;
	}
	return count;
}
