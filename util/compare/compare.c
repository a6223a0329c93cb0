/* SPDX-License-Identifier: BSD-2-Clause */
/* compare: finds the odd nodes among captures.  util/compare has the steps. */
#include <err.h>

#include "common/commands.h"
#include "compare/report.h"
#include "common/text.h"

static void complain_of_no_capture(const struct node_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].state == FILE_UNREADABLE)
			warnx("cannot read capture %s: %s",
			      printable(files->items[i].path).text,
			      printable(files->items[i].problem).text);
	warnx("there is no capture to compare; make them with fi_affinity "
	      "capture FILE");
}

static int report(const struct node_files *files, bool as_json)
{
	struct fleet fleet;
	bool all_well;

	fleet_make(&fleet, files);
	if (as_json)
		report_fleet_json(&fleet, files);
	else
		report_fleet(&fleet, files);
	all_well =
		!fleet.odd_count && !node_files_count(files, FILE_UNREADABLE);
	fleet_free(&fleet);
	return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_compare(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	struct node_files files;
	int status = EXIT_USAGE;

	/* A capture has no map, so every node is judged by auto. */
	need_resources(settings_give(&snapshot->config.settings, SETTING_POLICY,
				     "auto"));
	need_resources(config_parse(&snapshot->config, CONFIG_FOR_QUESTIONS,
				    &snapshot->reports));
	invocation_log(invocation, &snapshot->reports);

	node_files_read(&files, invocation->options.operands,
			&snapshot->config.overrides);
	if (node_files_count(&files, FILE_READ))
		status = report(&files,
				option_value(&invocation->options, "json"));
	else
		complain_of_no_capture(&files);
	node_files_free(&files);
	return status;
}

static const struct command_option options[] = {
	JSON_OPTION,
	{0},
};

const struct command compare_command = {
	.name = "compare",
	.operands = OPERANDS_SOME,
	.operand = "FILE...",
	.summary = "find the odd nodes among captures",
	.help = "Groups captures, or folders of them, into nodes that are "
		"alike, and says how the odd ones differ.  It exits with 1 if"
		" there are any.",
	.example = "fi_affinity compare nodes",
	.options = options,
	.settings = TAKES_OVERRIDES,
	.run = run_compare,
};
