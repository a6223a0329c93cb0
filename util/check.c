/* SPDX-License-Identifier: BSD-2-Clause */
/* check, and what it asks of the installation and the settings. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fabric.h>

#include "check.h"
#include "commands.h"
#include "output/text.h"
#include "policy/map_lines.h"
#include "policy/policy.h"
#include "policy/resolve.h"

void add_finding(json_t *findings, const char *id, const char *remedy,
		 const char *fmt, ...)
{
	char problem[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(problem, sizeof(problem), fmt, args);
	va_end(args);
	json_array_append_new(
		findings,
		need_memory(json_pack("{s:s, s:o, s:o}", "id", id, "problem",
				      json_of_name(problem), "remedy",
				      json_of_name(remedy))));
}

static void add_report(void *findings, const struct report *report)
{
	static const char *const ids[REPORT_ID_COUNT] = {
		[REPORT_BAD_SETTING] = "bad-setting",
		[REPORT_NO_USABLE_NIC] = "no-usable-nic",
		[REPORT_NO_RDMA_DEVICE] = "no-rdma-device",
		[REPORT_UNKNOWN_LAYOUT] = "unknown-layout",
	};

	add_finding(findings, ids[report->id], report->remedy, "%s",
		    report->cause);
}

static void check_plugin(json_t *findings, const struct invocation *invocation)
{
	const char *policy =
		invocation->snapshot.config.settings.values[SETTING_POLICY];

	if (invocation->plugin_attached || invocation->capture)
		return;
	add_finding(findings, "plugin-not-loaded",
		    policy_find(policy) == policy_find("off") ?
			    "set FI_VERBS_NIC_AFFINITY_POLICY to something "
			    "other than off" :
			    "put its directory (" PROVIDER_DIR ") in "
			    "FI_PROVIDER_PATH; if it is there, "
			    "FI_LOG_LEVEL=info says why it declined",
		    "libfabric %u.%u has not loaded the plugin",
		    FI_MAJOR(fi_version()), FI_MINOR(fi_version()));
}

/* The plugin minds only its own device's line. */
static void check_map(const struct snapshot *snapshot, struct reports *reports)
{
	const struct map *map = &snapshot->config.map;

	for (size_t i = 0; i < map->count; i++) {
		const struct map_line *line = &map->lines[i];
		struct target device = line->device;
		char subject[512];

		snprintf(subject, sizeof(subject), "%s:%u", map->path,
			 line->number);
		target_resolve(&snapshot->machine, &snapshot->process, &device,
			       subject, reports);
		map_line_check_nics(map, line, &snapshot->machine, reports);
	}
}

/* A missing device is no fault: a job may well set its own. */
static void check_settings(struct invocation *invocation)
{
	const struct snapshot *snapshot = &invocation->snapshot;
	struct reports reports = {0};
	struct plan plan = {0};

	if (snapshot->config.settings.values[SETTING_DEVICE])
		invocation_plan(invocation, &plan);
	plan_free(&plan);
	config_check_limit(&snapshot->config, &reports);
	check_map(snapshot, &reports);
	invocation_say(invocation, &reports);
}

static void check_node(json_t *findings, struct invocation *invocation)
{
	struct choices choices;

	if (!invocation_read_machine(invocation)) {
		add_finding(
			findings, "no-rdma-device",
			"load the NICs' driver; ibv_devices should list them",
			"there is no RDMA device");
		return;
	}
	if (!machine_has_usable_nic(&invocation->snapshot.machine)) {
		add_finding(findings, "no-usable-nic",
			    "see each one's state in fi_affinity show",
			    "every NIC is down, excluded or withheld");
		return;
	}
	choices_make(&choices, invocation);
	check_settings(invocation);
	check_hardware(findings, &choices);
	check_choices(findings, &choices);
	choices_free(&choices);
}

static struct printable field(const json_t *finding, const char *key)
{
	const char *text = json_string_value(json_object_get(finding, key));

	return printable(text ? text : "");
}

static void print_findings(const json_t *findings)
{
	size_t count = json_array_size(findings);

	for (size_t i = 0; i < count; i++) {
		const json_t *finding = json_array_get(findings, i);

		printf("%s: %s\n  remedy: %s\n", field(finding, "id").text,
		       field(finding, "problem").text,
		       field(finding, "remedy").text);
	}
	if (count)
		printf("%zu finding%s\n", count, count == 1 ? "" : "s");
	else
		puts("healthy: no findings");
}

static int run_check(struct invocation *invocation)
{
	json_t *findings = need_memory(json_array());
	bool healthy;

	invocation->voice.say = add_report;
	invocation->voice.arg = findings;
	check_plugin(findings, invocation);
	check_node(findings, invocation);

	healthy = !json_array_size(findings);
	if (option_value(&invocation->options, "json"))
		json_print(json_pack("{s:b, s:O}", "healthy", healthy,
				     "findings", findings),
			   stdout);
	else
		print_findings(findings);
	json_decref(findings);
	invocation_note_idle_plugin(invocation);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	JSON_OPTION,
	FROM_OPTION,
	{0},
};

const struct command check_command = {
	.name = "check",
	.help = "the node's faults; exits 1 if there are any",
	.options = options,
	.run = run_check,
};
