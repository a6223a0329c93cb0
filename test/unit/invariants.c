/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "info/entry.h"
#include "invariants.h"
#include "policy/reason.h"

const char *fault_in_ranking(void)
{
	const struct rank *ranks = fixture.ranking.ranks;

	if (!nic_is_usable(ranks[0].nic))
		return "an unusable NIC is chosen";
	for (size_t i = 0; i < machine->nic_count; i++) {
		if (ranks[i].nic != node_nic(machine, ranks[i].nic->name))
			return "a ranked NIC is not the node's";
		if (!ranking_reason(&fixture.ranking, i).text[0])
			return "a place has no reason";
		for (size_t j = 0; j < i; j++)
			if (ranks[j].nic == ranks[i].nic)
				return "a NIC is ranked twice";
		if (i && nic_is_usable(ranks[i].nic) &&
		    !nic_is_usable(ranks[i - 1].nic))
			return "an unusable NIC is ahead of a usable one";
	}
	return NULL;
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

static const char *fault_in_order(void)
{
	const struct fi_info *head = fixture.list;

	while (head && entry_is_wildcard(head))
		head = head->next;
	for (size_t i = 0; head && i < machine->nic_count; i++) {
		const struct rank *rank = &fixture.ranking.ranks[i];

		if (rank->tier < TIER_UNLISTED && first_of(rank->nic->name))
			return is_of(head, rank->nic->name) ?
				       NULL :
				       "the list's best NIC is not first";
	}
	return NULL;
}

/* Whether the entry has no NIC, or one of the first limit in the list. */
static bool is_within(const struct fi_info *entry, size_t limit)
{
	const struct fi_info *first = first_of(entry_device_name(entry));
	size_t ahead = 0;

	for (const struct fi_info *other = fixture.list;
	     other && other != first; other = other->next)
		ahead += entry_device_name(other) &&
			 first_of(entry_device_name(other)) == other;
	return !entry_device_name(entry) || ahead < limit;
}

static const char *fault_in_limiting(size_t limit)
{
	size_t expected = 0, left = 0;
	const struct fi_info *entry, *head = fixture.list;

	for (entry = fixture.list; entry; entry = entry->next)
		expected += is_within(entry, limit);
	info_limit(&fixture.list, limit, NULL);
	if (fixture.list != head)
		return "a limit took the first entry";
	for (entry = fixture.list; entry; entry = entry->next, left++)
		if (!is_within(entry, limit))
			return "a limit left too many NICs";
	return left == expected ? NULL : "a limit took an entry of a kept NIC";
}

const char *fault_in_applying(size_t limit)
{
	const char *fault;

	info_reorder(&fixture.list, &fixture.ranking);
	fault = fault_in_permutation();
	if (!fault)
		fault = fault_in_order();
	return fault ? fault : fault_in_limiting(limit);
}
