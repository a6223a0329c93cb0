/* SPDX-License-Identifier: BSD-2-Clause */
/* check: its options and its output.  util/check has the checks. */
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "common/capture/capture.h"
#include "check/check.h"
#include "common/commands.h"
#include "common/paragraph.h"
#include "common/table.h"
#include "common/text.h"

static void check_usage(const struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	const struct given_option *ignored = NULL;

	options_exclude(options, "json", "prometheus");
	if (span_is(span_of(invocation->capture), "-") &&
	    span_is(span_of(option_value(options, "expect")), "-"))
		errx(EXIT_USAGE,
		     "only one of --from and --expect can read standard input");
	while ((ignored = option_next(options, "ignore", ignored)))
		if (!finding_id_exists(ignored->value))
			errx(EXIT_USAGE,
			     "no finding has the id \"%s\"; fi_affinity(1) "
			     "lists them",
			     printable(ignored->value).text);
}

/* Leaves the choices empty if there is no NIC. */
static void check_node(struct findings *findings, struct choices *choices,
		       struct invocation *invocation)
{
	if (!invocation_read_machine(invocation)) {
		add_finding(
			findings->faults, FINDING_NO_RDMA_DEVICE,
			"load the NICs' driver; ibv_devices should list them",
			"there is no RDMA device");
		return;
	}
	if (!machine_has_usable_nic(&invocation->snapshot.machine)) {
		add_finding(findings->faults, FINDING_NO_USABLE_NIC,
			    "see each one's state in fi_affinity show",
			    "every NIC is down, excluded or withheld");

		/* The plan would only say so again. */
		invocation->logger.write = NULL;
		choices_make(choices, invocation);
		return;
	}
	choices_make(choices, invocation);
	check_settings(invocation);
	check_choices(findings, choices);
}

/* A script gets each problem on one line. */
static void print_list(const json_t *list, const char *lead)
{
	size_t width = isatty(STDOUT_FILENO) ? table_screen_width() : SIZE_MAX;

	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *finding = json_array_get(list, i);

		print_paragraph(
			width, lead, 4, "%s: %s", finding_field(finding, "id"),
			printable(finding_field(finding, "problem")).text);
		print_paragraph(
			width, "  remedy: ", 4, "%s",
			printable(finding_field(finding, "remedy")).text);
	}
}

static void print_findings(const struct findings *findings)
{
	size_t count = json_array_size(findings->faults);

	print_list(findings->faults, "");
	print_list(findings->notes, "note: ");
	if (count)
		printf("%zu finding%s\n", count, count == 1 ? "" : "s");
	else
		puts("healthy: no findings");
}

static int run_check(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	const char *expected = option_value(options, "expect");
	const struct given_option *ignored = NULL;
	struct choices choices = {0};
	struct findings findings;
	bool healthy;

	check_usage(invocation);
	findings = findings_new();
	invocation->logger.write = add_report;
	invocation->logger.arg = &findings;
	check_plugin(&findings, invocation);
	check_node(&findings, &choices, invocation);
	if (expected)
		check_expected(&findings, &invocation->snapshot, expected);
	while ((ignored = option_next(options, "ignore", ignored)))
		findings_drop(&findings, ignored->value);

	healthy = !json_array_size(findings.faults);
	if (option_value(options, "json"))
		json_print(json_pack("{s:b, s:O, s:O}", "healthy", healthy,
				     "findings", findings.faults, "notes",
				     findings.notes),
			   stdout);
	else if (option_value(options, "prometheus"))
		print_metrics(&findings, &choices);
	else
		print_findings(&findings);
	findings_free(&findings);
	choices_free(&choices);
	invocation_note_idle_plugin(invocation);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"expect", "CAPTURE", "hold the node against a good one"},
	{"ignore", "ID", "drop the findings and notes with this id"},
	{"prometheus", NULL, "print metrics for node_exporter"},
	JSON_OPTION,
	FROM_OPTION,
	{0},
};

const struct command check_command = {
	.name = "check",
	.summary = "find this node's faults",
	.help = "Names the node's faults, each with its remedy, and exits "
		"with 1 if there are any.  A note is no fault.",
	.example = "fi_affinity check --expect good.json",
	.options = options,
	.settings = TAKES_ALL & ~TAKES(VERBOSE),
	.asks_libfabric = true,
	.run = run_check,
};
