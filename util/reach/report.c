/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "common/fatal.h"
#include "common/hostlist.h"
#include "common/text.h"
#include "reach/report.h"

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

static void sort_findings(struct verdict *verdict)
{
	if (verdict->finding_count)
		qsort(verdict->findings, verdict->finding_count,
		      sizeof(*verdict->findings), by_row_and_node);
}

/* Prints the names that fit between two texts.  Returns whether that is all. */
static bool print_names(const char *before, const char *const *names,
			size_t count, const char *after)
{
	for (size_t shown = count;; shown /= 2) {
		struct sentence more = sentence(" and %zu more", count - shown);
		const char *rest = shown < count ? more.text : "";
		char *list = hostlist_fold(names, shown);
		bool done = shown == 1 || strlen(before) + strlen(list) +
							  strlen(rest) +
							  strlen(after) <=
						  MAX_COLUMNS;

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
	const char **names;
	bool whole;

	need_memory(ARRAY_NEW(names, count));
	for (size_t i = 0; i < count; i++)
		names[i] = first[i].node;
	whole = print_names("  ", names, count, after.text);
	free(names);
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

void reach_report_text(struct verdict *verdict, const char *variable)
{
	enum outcome outcome = verdict_outcome(verdict);

	sort_findings(verdict);
	if (verdict->node_count)
		print_names(sentence("%s: tried %zu rail%s on ",
				     outcome_names[outcome], verdict->rails,
				     verdict->rails == 1 ? "" : "s")
				    .text,
			    verdict->names, verdict->node_count, "");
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

static json_t *json_of_text(const char *text)
{
	return *text ? json_of_name(text) : json_null();
}

void reach_report_json(struct verdict *verdict, const char *variable)
{
	enum outcome outcome = verdict_outcome(verdict);
	json_t *nodes = json_array(), *findings = json_array();
	struct sentence setting =
		sentence("%s=%s", variable, outcome_names[outcome]);

	sort_findings(verdict);
	for (size_t i = 0; i < verdict->node_count; i++)
		json_array_append_new(nodes, json_of_name(verdict->names[i]));
	for (size_t i = 0; i < verdict->finding_count; i++) {
		const struct reach_finding *finding = &verdict->findings[i];

		json_array_append_new(
			findings,
			json_pack("{s:s, s:o, s:o, s:o, s:s}", "id",
				  causes[finding->cause].id, "node",
				  json_of_text(finding->node), "nic",
				  json_of_text(finding->nic), "detail",
				  json_of_text(finding->detail.text), "cause",
				  causes[finding->cause].text));
	}
	json_print(json_pack("{s:s, s:s?, s:I, s:o, s:I, s:o}", "verdict",
			     outcome_names[outcome], "setting",
			     outcome == OUTCOME_FAILED ? NULL : setting.text,
			     "expected", (json_int_t) verdict->expected,
			     "nodes", nodes, "rails",
			     (json_int_t) verdict->rails, "findings", findings),
		   stdout);
}
