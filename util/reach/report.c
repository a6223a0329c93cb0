/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/param.h>

#include "reach/reach.h"

/* For the findings: what a screen of 24 has beside the report's other lines. */
#define MAX_LINES 20
#define MAX_COLUMNS 80

static const char *const outcome_names[] = {
	[OUTCOME_CONNECTED] = "connected",
	[OUTCOME_ISOLATED] = "isolated",
	[OUTCOME_FAILED] = "failed",
};

static const struct {
	const char *id, *text;
} causes[CAUSE_COUNT] = {
	[CAUSE_ABSENT] = {"absent-node",
			  "Nodes never came; did they start, and do they "
			  "share the folder?"},
	[CAUSE_SILENT] = {"silent-node",
			  "Nodes came and then fell silent; they were killed, "
			  "or hang"},
	[CAUSE_DAMAGED_FILE] = {"damaged-file",
				"Files in the folder are damaged, or from "
				"another version; run again"},
	[CAUSE_REPEATED_NODE] = {"repeated-node",
				 "Nodes came more than once; start one task on "
				 "each"},
	[CAUSE_OTHER_NICS] = {"other-nics",
			      "Nodes differ in their usable NICs; run "
			      "fi_affinity check there"},
	[CAUSE_NO_ENDPOINT] = {"no-endpoint",
			       "NICs cannot be opened; run fi_affinity check "
			       "there"},
	[CAUSE_OTHER_MTU] =
		{"other-mtu",
		 "MTUs differ; give every NIC's interface the same"},
	[CAUSE_DEAD_LINK] = {"dead-link",
			     "Nothing passes on the rail; look at the cable "
			     "and the switch port"},
	[CAUSE_CROSSED_CABLES] = {"crossed-cables",
				  "Nothing passes on two rails of a node; "
				  "their cables may be crossed"},
	[CAUSE_LARGE_LOST] = {"large-messages-lost",
			      "Only small messages pass on the rail; a switch "
			      "port's MTU may be too low"},
	[CAUSE_RAILS_APART] = {"rails-apart",
			       "One rail does not reach another; to join them, "
			       "look at routes and gateways"},
	[CAUSE_SIBLINGS_APART] = {"siblings-apart",
				  "The NICs of one node do not reach each "
				  "other; run fi_affinity check there"},
};

/* Findings that are equal in this share a row. */
static int by_row(const struct reach_finding *a, const struct reach_finding *b)
{
	int order = COMPARE(a->cause, b->cause);

	order = order ? order : strverscmp(a->nic, b->nic);
	return order ? order : strverscmp(a->detail.text, b->detail.text);
}

static int by_row_and_node(const void *left, const void *right)
{
	const struct reach_finding *a = left, *b = right;
	int order = by_row(a, b);

	return order ? order : strverscmp(a->node, b->node);
}

/* Prints the names that fit between two texts.  Returns whether that is all. */
static bool print_names(const char *before, const json_t *names,
			const char *after)
{
	size_t count = json_array_size(names);

	for (size_t shown = count;; shown /= 2) {
		struct sentence more = sentence(" and %zu more", count - shown);
		const char *rest = shown < count ? more.text : "";
		char *list = hostlist_fold(names, shown);
		size_t width = strlen(before) + strlen(list) + strlen(rest) +
			       strlen(after);
		bool done = shown == 1 || width <= MAX_COLUMNS;

		if (done)
			printf("%s%s%s%s\n", before, list, rest, after);
		free(list);
		if (done)
			return shown == count;
	}
}

static bool print_row(const struct reach_finding *first, size_t count)
{
	struct sentence after =
		sentence("%s%s%s%s", *first->nic ? " " : "", first->nic,
			 *first->node && *first->detail.text ? ": " : "",
			 first->detail.text);
	json_t *names = json_array();
	bool whole;

	for (size_t i = 0; i < count; i++)
		json_append(names, json_string_nocheck(first[i].node));
	whole = print_names("  ", names, after.text);
	json_decref(names);
	return whole;
}

/* The causes share the screen evenly. */
static void print_findings(const struct verdict *verdict)
{
	const struct reach_finding *all = verdict->findings;
	size_t cause_count = 0, rows = 0, end;
	bool whole = true;

	for (size_t i = 0; i < verdict->finding_count; i++)
		cause_count += !i || all[i].cause != all[i - 1].cause;
	for (size_t i = 0; i < verdict->finding_count; i = end) {
		for (end = i + 1; end < verdict->finding_count &&
				  !by_row(&all[i], &all[end]);)
			end++;
		if (!i || all[i].cause != all[i - 1].cause) {
			puts(causes[all[i].cause].text);
			rows = MAX(MAX_LINES / cause_count, 2) - 1;
		}
		whole &= rows && print_row(&all[i], end - i);
		rows -= rows > 0;
	}
	if (!whole)
		puts("Some are left out; --json lists all.");
}

static void print_text(const struct verdict *verdict, const char *variable)
{
	enum outcome outcome = verdict_outcome(verdict);

	if (json_array_size(verdict->names))
		print_names(sentence("%s: tried %zu rail%s on ",
				     outcome_names[outcome], verdict->rails,
				     verdict->rails == 1 ? "" : "s")
				    .text,
			    verdict->names, "");
	else
		puts(outcome_names[outcome]);
	print_findings(verdict);
	if (outcome != OUTCOME_FAILED)
		printf("%s. For the site file:\n  %s=%s\n",
		       outcome == OUTCOME_ISOLATED ?
			       "Each rail works by itself" :
			       "Every pair of NICs that was tried works",
		       variable, outcome_names[outcome]);
}

static void print_json(const struct verdict *verdict, const char *variable)
{
	enum outcome outcome = verdict_outcome(verdict);
	json_t *findings = json_array();
	struct sentence setting =
		sentence("%s=%s", variable, outcome_names[outcome]);

	for (size_t i = 0; i < verdict->finding_count; i++) {
		const struct reach_finding *finding = &verdict->findings[i];

		json_append(findings,
			    json_pack("{s:s, s:o, s:o, s:o, s:s}", "id",
				      causes[finding->cause].id, "node",
				      json_of_name(finding->node), "nic",
				      json_of_name(finding->nic), "detail",
				      json_of_name(finding->detail.text),
				      "cause", causes[finding->cause].text));
	}
	json_print(json_pack("{s:s, s:s?, s:I, s:O, s:I, s:o}", "verdict",
			     outcome_names[outcome], "setting",
			     outcome == OUTCOME_FAILED ? NULL : setting.text,
			     "expected", (json_int_t) verdict->expected,
			     "nodes", verdict->names, "rails",
			     (json_int_t) verdict->rails, "findings", findings),
		   stdout);
}

void verdict_print(struct verdict *verdict, const char *variable, bool as_json)
{
	if (verdict->finding_count)
		qsort(verdict->findings, verdict->finding_count,
		      sizeof(*verdict->findings), by_row_and_node);
	if (as_json)
		print_json(verdict, variable);
	else
		print_text(verdict, variable);
}
