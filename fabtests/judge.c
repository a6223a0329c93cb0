/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether what a process saw is what its case demands. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "summary.h"
#include "sysfs.h"

static bool same_order(const struct listing *a, const struct listing *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (a->entries[i].digest != b->entries[i].digest)
			return false;
	return a->count == b->count;
}

/* The next entry, at or after *at, of the same NIC and provider as like. */
static const struct entry *next_like(const struct listing *listing, size_t *at,
				     const struct entry *like)
{
	while (*at < listing->count) {
		const struct entry *entry = &listing->entries[(*at)++];

		if (!strcmp(entry->nic, like->nic) &&
		    !strcmp(entry->provider, like->provider))
			return entry;
	}
	return NULL;
}

static bool same_entries_like(const struct listing *a, const struct listing *b,
			      const struct entry *like)
{
	const struct entry *left, *right;
	size_t in_a = 0, in_b = 0;

	do {
		left = next_like(a, &in_a, like);
		right = next_like(b, &in_b, like);
	} while (left && right && left->digest == right->digest);
	return !left && !right;
}

/* Whether each provider's first entry (if alone, every one) is the NIC's. */
static bool nic_leads(const char *nic, const struct listing *got, bool alone)
{
	for (size_t i = 0; i < got->count; i++) {
		const struct entry *entry = &got->entries[i];
		bool first =
			!i || strcmp(entry[-1].provider, entry->provider) != 0;
		struct entry wanted = *entry;
		size_t at = 0;

		/* A NIC without an address has no entry under ofi_rxm. */
		snprintf(wanted.nic, sizeof(wanted.nic), "%s", nic);
		if ((first || alone) && strcmp(entry->nic, nic) != 0 &&
		    next_like(got, &at, &wanted))
			return false;
	}
	return true;
}

static const char *judge_nearest(const struct machine *machine,
				 const struct target *target,
				 const struct listing *got)
{
	if (!target->nic[0])
		return NULL;
	if (same_order(&machine->stock, got))
		return "nothing was reordered";
	if (target->exact && !nic_leads(target->nic, got, false))
		return "the first NIC is not the one that libnicaff ranks "
		       "first";
	return NULL;
}

static const char *judge_expected(const struct test_case *test,
				  const char *expected,
				  const struct listing *got)
{
	static char failure[1024];
	char *summary = summary_of(got);
	bool exact = test->effect == ORDER_STAYS ||
		     test->effect == ORDER_AS_EXPECTED;
	bool matches;

	if (!summary)
		return "out of memory";
	matches = exact ? !strcmp(summary, expected) :
			  summary_is_reordering(summary, expected);
	snprintf(failure, sizeof(failure), "not the expected list, but %s",
		 summary);
	free(summary);
	return matches ? NULL : failure;
}

static const char *judge_warnings(const struct test_case *test,
				  const struct observation *seen)
{
	if (test->effect == ORDER_AS_EXPECTED)
		return NULL;
	if (seen->warnings != (test->warning ? 1 : 0))
		return test->warning ? "there was not exactly one warning" :
				       "there was a warning";
	if (test->warning && !strstr(seen->warning, test->warning))
		return "the warning does not name the cause";
	return NULL;
}

static const char *judge_list(const struct test_case *test,
			      const struct machine *machine,
			      const struct listing *got)
{
	bool alone = test->effect == MAPPED_NIC_ALONE;

	if (!alone && got->count != machine->stock.count)
		return "entries were lost or added";
	for (size_t i = 0; i < got->count; i++) {
		const struct entry *entry = &got->entries[i];

		if (!same_entries_like(&machine->stock, got, entry))
			return "a NIC's entries were changed or reordered";
		if (test->speed && entry->nic[0] && entry->speed != test->speed)
			return "the speed was not overridden";
	}
	if (alone && !listing_has_nic(got, machine->nic))
		return "the map's NIC was dropped";
	if (test->effect == ORDER_STAYS && !same_order(&machine->stock, got))
		return "the order changed";
	if ((alone || test->effect == MAPPED_NIC_FIRST) &&
	    !nic_leads(machine->nic, got, alone))
		return alone ? "the map's NIC is not the only one" :
			       "the map's NIC is not the first";
	return NULL;
}

static const char *judge_bonds(const struct listing *got)
{
	static char failure[3 * NAME_SIZE];

	for (size_t i = 0; i < got->count; i++) {
		const struct entry *entry = &got->entries[i];
		uint64_t speed = sysfs_bond_speed(entry->nic);

		if (!speed || entry->speed == speed)
			continue;
		snprintf(failure, sizeof(failure),
			 "%s has %" PRIu64 " Mb/s, and its bond %" PRIu64,
			 entry->nic, entry->speed / MEGABIT, speed / MEGABIT);
		return failure;
	}
	return NULL;
}

static const char *find_failure(const struct test_case *test,
				const struct machine *machine,
				const struct target *target,
				const struct observation *seen)
{
	const char *failure;

	if (seen->unattached)
		return "the plugin is not attached";

	failure = judge_warnings(test, seen);
	if (failure)
		return failure;
	if (!same_order(&seen->first, &seen->second))
		return "the second call gave another list";
	if (!same_order(&seen->first, &seen->rescanned))
		return seen->can_rescan ? "FI_RESCAN gave another list" :
					  "the third call gave another list";

	failure = judge_list(test, machine, &seen->first);
	if (!failure && test->effect == NEAREST_NIC_FIRST)
		failure = judge_nearest(machine, target, &seen->first);
	if (!failure && test->checks_bonds)
		failure = judge_bonds(&seen->first);
	if (!failure && machine->expected)
		failure = judge_expected(test, machine->expected, &seen->first);
	return failure;
}

static bool has_bond(const struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		if (sysfs_bond_speed(listing->entries[i].nic))
			return true;
	return false;
}

/* Why the stock list would show the case's effect too, or NULL. */
static const char *find_skip(const struct test_case *test,
			     const struct machine *machine,
			     const struct target *target)
{
	bool alone = test->effect == MAPPED_NIC_ALONE;

	if (test->checks_bonds && !has_bond(&machine->stock))
		return "no NIC is a bond";
	if (test->effect == NEAREST_NIC_FIRST && !target->nic[0])
		return "stock's first NIC is already the best";
	if ((alone || test->effect == MAPPED_NIC_FIRST) &&
	    nic_leads(machine->nic, &machine->stock, alone))
		return "there is no other NIC to choose";
	return NULL;
}

struct result judge(const struct test_case *test, const struct machine *machine,
		    const struct target *target, const struct observation *seen)
{
	const char *reason = find_failure(test, machine, target, seen);

	if (reason)
		return (struct result){FAILED, reason};
	reason = find_skip(test, machine, target);
	return (struct result){reason ? SKIPPED : PASSED, reason};
}
