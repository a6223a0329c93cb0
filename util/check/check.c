/* SPDX-License-Identifier: BSD-2-Clause */
/* check: its options and its output. */
#include "check/check.h"
#include "common/table.h"

static void check_usage(const struct invocation *invocation)
{
	const struct options *options = &invocation->options;

	options_exclude(options, "json", "prometheus");
	options_exclude(options, "runtime", "from");
	runtime_timeout(options);
	if (span_is(span_of(invocation->capture), "-") &&
	    span_is(span_of(option_value(options, "expect")), "-"))
		errx(EXIT_USAGE,
		     "only one of --from and --expect can read standard input");
	check_ignored_ids(options);
}

static void print_findings(const struct audit *audit)
{
	static const char *const leads[SEVERITY_COUNT] = {"fault", "note"};
	size_t count = json_array_size(audit->findings[SEVERITY_FAULT]), i;
	const json_t *finding;

	/* A script gets each problem on one line. */
	if (!isatty(STDOUT_FILENO))
		stop_wrapping();
	in_force_print(audit->in_force);
	for (enum severity each = 0; each < SEVERITY_COUNT; each++) {
		json_array_foreach(audit->findings[each], i, finding) {
			print_wrapped(
				stdout, 4, "%s: %s: %s", leads[each],
				json_text(finding, "id"),
				printable(json_text(finding, "problem")).text);
			print_wrapped(
				stdout, 4, "  remedy: %s",
				printable(json_text(finding, "remedy")).text);
		}
	}
	if (count)
		printf("%zu fault%s\n", count, count == 1 ? "" : "s");
	else
		puts("healthy: no faults");
}

static int run_check(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	struct audit audit;
	bool healthy;

	check_usage(invocation);
	audit_run(&audit, invocation);
	healthy = !json_array_size(audit.findings[SEVERITY_FAULT]);
	if (option_value(options, "json"))
		json_print(json_pack("{s:O, s:b, s:O, s:O}", "in_force",
				     audit.in_force, "healthy", healthy,
				     "findings", audit.findings[SEVERITY_FAULT],
				     "notes", audit.findings[SEVERITY_NOTE]),
			   stdout);
	else if (option_value(options, "prometheus"))
		print_metrics(&audit);
	else
		print_findings(&audit);
	audit_free(&audit);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"expect", "CAPTURE", "hold the node against a good one, or a folder"},
	{"runtime", NULL, "hold the GPUs' numbers against CUDA's or HIP's"},
	{"timeout", "SECONDS", "wait so long for the runtime (default: 60)"},
	{"ignore", "ID,...", "drop the faults and notes with these ids"},
	{"prometheus", NULL, "print metrics for node_exporter"},
	JSON_OPTION,
	FROM_OPTION,
	{0},
};

const struct command check_command = {
	.name = "check",
	.summary = "find the faults of this node and this job",
	.help = "Says what is in force, and names the faults of the node and "
		"of the calling job's settings, each with its remedy.  Exits "
		"with 1 if there are any.  A note is no fault.",
	.example = "fi_affinity check --expect good.json",
	.options = options,
	.settings = TAKES_ALL & ~TAKES(VERBOSE),
	.asks_libfabric = true,
	.run = run_check,
};
