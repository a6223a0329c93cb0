/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "core/core.h"
#include "invariants.h"

static const char *fault_in_order(const struct nic_ranking *ranking)
{
	const struct nic_candidate *candidates = ranking->candidates;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = candidates[i].nic;

		if (nic != machine_nic(machine, nic->name))
			return "a ranked NIC is not the machine's";
		for (size_t j = 0; j < i; j++)
			if (candidates[j].nic == nic)
				return "a NIC is ranked twice";
		if (candidates[i].assigned_place !=
		    (i < ranking->assigned_count ? i + 1 : 0))
			return "the own NICs are not the first";
		if (candidates[i].assigned_place &&
		    (!nic_is_usable(nic) || nic->not_in_provider))
			return "an unusable NIC is assigned";
		if (!ranking->assigned_count)
			continue;
		if (!ranking_reason(&fixture.plan, ranking, i).text[0])
			return "a place has no reason";
		if (i && nic_is_usable(nic) &&
		    !nic_is_usable(candidates[i - 1].nic))
			return "an unusable NIC is ahead of a usable one";
	}
	return NULL;
}

const char *fault_in_plan(void)
{
	const char *fault = NULL;

	for (size_t n = 0; !fault && n < fixture.plan.count; n++)
		fault = fault_in_order(&fixture.plan.rankings[n]);
	return fault;
}

/* A NULL name counts the entries that have none. */
static bool is_of(const struct fi_info *entry, const char *name)
{
	const char *own = entry_device_name(entry);

	return own && name ? !strcmp(own, name) : own == name;
}

static const struct fi_info *first_of(const char *name)
{
	const struct fi_info *entry = fixture.list;

	while (entry && !is_of(entry, name))
		entry = entry->next;
	return entry;
}

const char *fault_in_permutation(void)
{
	size_t count = 0;

	for (const struct fi_info *a = fixture.list; a; a = a->next) {
		if (++count > fixture.entries_made)
			return "the list has grown or loops";
		for (const struct fi_info *b = fixture.list; b != a;
		     b = b->next)
			if (is_of(b, entry_device_name(a)) &&
			    entry_serial(b) >= entry_serial(a))
				return "a NIC's entries changed their order";
	}
	return count == fixture.entries_made ? NULL : "an entry is lost";
}

/* Odd for a NIC; even, and just after the assignable, for any other entry. */
static size_t doubled_place(const struct fi_info *entry)
{
	const struct nic_candidate *candidates =
		fixture.plan.chosen->candidates;
	size_t assignable = 0;

	for (size_t i = 0; i < machine->nic_count; i++) {
		if (is_of(entry, candidates[i].nic->name))
			return 2 * i + 1;
		assignable += candidate_is_assignable(&candidates[i]);
	}
	return 2 * assignable;
}

static const char *fault_in_sorting(void)
{
	const struct fi_info *entry = fixture.list;

	while (entry && entry_is_wildcard(entry))
		entry = entry->next;
	for (; entry && entry->next; entry = entry->next)
		if (doubled_place(entry) > doubled_place(entry->next))
			return "the list is not in the plan's order";
	return NULL;
}

/* Whether a limit must keep the entry of a sorted list. */
static bool is_within(const struct fi_info *entry, size_t limit)
{
	const struct fi_info *first = first_of(entry_device_name(entry));
	size_t ahead = 0, place = doubled_place(entry);
	const struct nic_candidate *candidate;

	for (const struct fi_info *other = fixture.list;
	     other && other != first; other = other->next)
		ahead += entry_device_name(other) &&
			 first_of(entry_device_name(other)) == other;
	if (!entry_device_name(entry) || !ahead)
		return true;
	if (place % 2 == 0)
		return false;
	candidate = &fixture.plan.chosen->candidates[place / 2];
	if (limit == LIMIT_ASSIGNED)
		return candidate->assigned_place > 0;
	return ahead < limit && candidate_is_on_network(candidate);
}

static const char *fault_in_limiting(size_t limit)
{
	size_t expected = 0, left = 0;
	const struct fi_info *entry, *head = fixture.list;

	for (entry = fixture.list; entry; entry = entry->next)
		expected += is_within(entry, limit);
	info_limit(&fixture.list, &fixture.order, limit, NULL);
	if (fixture.list != head)
		return "a limit took the first entry";
	for (entry = fixture.list; entry; entry = entry->next, left++)
		if (!is_within(entry, limit))
			return "a limit left too many NICs";
	return left == expected ? NULL : "a limit took an entry of a kept NIC";
}

static const char *fault_in_standing_aside(void)
{
	bool is_past_network = false;

	for (const struct fi_info *entry = fixture.list; entry;
	     entry = entry->next) {
		size_t place = doubled_place(entry);
		bool is_on_network =
			place % 2 &&
			candidate_is_on_network(
				&fixture.plan.chosen->candidates[place / 2]);

		if (is_on_network && is_past_network)
			return "the job's network is not first";
		is_past_network |= !is_on_network && !entry_is_wildcard(entry);
	}
	return fixture.order.limit ? "a list for all ranks has a limit" : NULL;
}

const char *fault_in_applying(size_t limit)
{
	const char *fault;

	if (sort_list())
		return "the list cannot be sorted";
	fault = fault_in_permutation();
	if (!fault && plan_stands_aside(&fixture.plan, NULL))
		return fault_in_standing_aside();
	if (!fault)
		fault = fault_in_sorting();
	return fault ? fault : fault_in_limiting(limit);
}
