/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "policy/reason.h"

static const char *const distance_words[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = "same PCIe switch",
	[DISTANCE_HOST_BRIDGE] = "same host bridge",
	[DISTANCE_NUMA] = "same NUMA node",
	[DISTANCE_PACKAGE] = "same package",
	[DISTANCE_SYSTEM] = "same machine only",
	[DISTANCE_UNKNOWN] = "distance unknown",
};

static void say(struct reason *reason, const char *fmt, ...) PRINTF_LIKE(2, 3);

static void say(struct reason *reason, const char *fmt, ...)
{
	size_t len = strlen(reason->text);
	va_list args;

	va_start(args, fmt);
	vsnprintf(reason->text + len, sizeof(reason->text) - len, fmt, args);
	va_end(args);
}

static const char *why_unusable(const struct nic *nic)
{
	if (!nic->up)
		return "its port is down";
	return nic->excluded ? "excluded by FI_VERBS_NIC_AFFINITY_EXCLUDE" :
			       "this process may not open it";
}

/* What sets the NIC behind the first one, or the first ahead of the rest. */
static void say_verdict(struct reason *reason, const struct ranking *ranking,
			const struct rank *rank)
{
	const struct rank *first = ranking->ranks;
	size_t ties = ranking_tie_count(ranking);

	if (rank->tier == TIER_SLOW)
		say(reason, "a quarter or less of the fastest NIC's speed");
	else if (rank->tier == TIER_OTHER_NETWORK)
		say(reason, ranking->node->gpu_count ?
				    "assigned to no GPU" :
				    "not on the node's main link layer");
	else if (distance_compare(first->distance, rank->distance))
		say(reason, "farther than the first");
	else if (rank->mbps != first->mbps)
		say(reason, "slower than the first");
	else if (rank != first)
		say(reason, "tied with the first");
	else if (ties > 1)
		say(reason, "chosen from %zu tied NICs %s", ties,
		    ranking->tie_break);
	else
		say(reason, "the best");
}

struct reason ranking_reason(const struct ranking *ranking, size_t index)
{
	const struct rank *rank = &ranking->ranks[index];
	struct reason reason = {""};

	if (rank->tier == TIER_UNUSABLE) {
		say(&reason, "%s", why_unusable(rank->nic));
	} else if (rank->tier == TIER_UNLISTED) {
		say(&reason, "not on line %u of the map, so in stock order",
		    ranking->map_line);
	} else if (rank->choice) {
		say(&reason, "choice %zu on line %u of the map", rank->choice,
		    ranking->map_line);
	} else {
		say_verdict(&reason, ranking, rank);
		say(&reason, "; %s", distance_words[rank->distance.kind]);
		if (rank->distance.steps)
			say(&reason, ", %u step%s up", rank->distance.steps,
			    rank->distance.steps == 1 ? "" : "s");
		if (rank->mbps < nic_mbps(rank->nic))
			say(&reason, "; its PCIe link carries only %s Gb/s",
			    decimal_text(rank->mbps / 1000 * 1000).text);
	}
	return reason;
}
