/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "policy/overrides.h"

#define PADDING "\"'" SPAN_BLANKS
#define SEPARATORS ",;" PADDING

/* The first NIC that a setting means by the name, or NULL after a report. */
static struct nic *named_nic(const struct node *node, const char *variable,
			     struct span name, struct report *report)
{
	struct nic *nic = node_match_nic(node, name, NULL);

	if (!nic)
		report_line(report, REPORT_WARN_JOB,
			    "%s: unknown NIC \"%.*s\"; " NIC_NAME_REMEDY,
			    variable, SPAN_ARG(name));
	return nic;
}

void override_excluded(struct node *node, const char *names,
		       struct report *report)
{
	struct span rest = span_of(names), name;

	while (span_next(&rest, SEPARATORS, &name)) {
		struct nic *nic = named_nic(
			node, "FI_VERBS_NIC_AFFINITY_EXCLUDE", name, report);

		for (; nic; nic = node_match_nic(node, name, nic))
			nic->excluded = true;
	}
}

/* "GB" is no unit here: to some it means bytes, and to others bits. */
static bool is_unit(struct span word)
{
	static const char *const units[] = {"Gbit/s", "Gbps", "Gb/sec", "Gb/s",
					    "Gbit",   "Gb",   "G",	NULL};

	if (word.len >= 2 && !memcmp(word.text, "GB", 2))
		return false;
	for (size_t i = 0; units[i]; i++)
		if (span_is(word, units[i]))
			return true;
	return false;
}

static bool take_speed(struct span *text, uint64_t *mbps)
{
	struct span after;

	span_skip_any(text, PADDING);
	if (!span_take_thousandths(text, mbps) || !*mbps ||
	    *mbps > NIC_MAX_MBPS)
		return false;
	after = *text;
	span_skip_any(&after, SPAN_BLANKS);
	if (is_unit(span_take_until(&after, SEPARATORS)))
		*text = after;
	return !span_take_until(text, SEPARATORS).len;
}

/* Takes "SPEED" or "NIC=SPEED", and the separator after it. */
static bool take_item(struct span *text, struct span *name, uint64_t *mbps)
{
	struct span after = *text;

	span_skip_any(&after, PADDING);
	*name = span_take_until(&after, "=" SEPARATORS);
	span_skip_any(&after, PADDING);
	if (span_skip(&after, "=") && name->len)
		*text = after;
	else
		name->len = 0;
	if (!take_speed(text, mbps))
		return false;
	span_skip_any(text, SEPARATORS);
	return true;
}

/* A bare speed may only come first, so that "2,5" is not read as 5. */
static bool speeds_are_readable(struct span text)
{
	struct span name;
	uint64_t mbps;

	for (bool first = true; text.len; first = false)
		if (!take_item(&text, &name, &mbps) || !(first || name.len))
			return false;
	return true;
}

static void set_speed(struct node *node, struct span name, uint64_t mbps,
		      struct report *report)
{
	struct nic *nic;

	if (!name.len) {
		node->override_mbps = mbps;
		for (size_t i = 0; i < node->nic_count; i++)
			node->nics[i].override_mbps = mbps;
		return;
	}
	nic = named_nic(node, "FI_VERBS_NIC_SPEED", name, report);
	for (; nic; nic = node_match_nic(node, name, nic))
		nic->override_mbps = mbps;
}

void override_speeds(struct node *node, const char *speeds,
		     struct report *report)
{
	struct span text = span_of(speeds), name;
	uint64_t mbps;

	if (!speeds_are_readable(text)) {
		report_line(report, REPORT_WARN_JOB,
			    "FI_VERBS_NIC_SPEED \"%.*s\" is ignored; give "
			    "gigabits per second, above 0 and up to %d, as in "
			    "800 or mlx5_0=800,mlx5_1=200",
			    SPAN_ARG(text), NIC_MAX_MBPS / 1000);
		return;
	}
	while (text.len && take_item(&text, &name, &mbps))
		set_speed(node, name, mbps, report);
}
