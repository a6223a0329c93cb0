/* SPDX-License-Identifier: BSD-2-Clause */
/* check, and what it asks of the installation and the settings. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fabric.h>

#include "check.h"
#include "commands.h"
#include "text.h"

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

/* A warning reads "cause; remedy". */
static void add_warning(void *findings, enum report_level level,
			const char *line)
{
	const char *remedy = strrchr(line, ';');

	(void) level;
	if (!remedy || !remedy[1])
		add_finding(findings, "bad-setting", "see fi_verbs_affinity(7)",
			    "%s", line);
	else
		add_finding(findings, "bad-setting", remedy + 2, "%.*s",
			    (int) (remedy - line), line);
}

static void check_plugin(json_t *findings, const struct inquiry *inquiry)
{
	const char *policy = inquiry->context.settings.values[SETTING_POLICY];

	if (inquiry->plugin_attached || inquiry->options.from)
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
static void check_map(struct context *context)
{
	const struct map *map = &context->map;

	for (size_t i = 0; i < map->count; i++) {
		const struct map_line *line = &map->lines[i];
		struct target device = line->device;
		struct target_error error;

		if (!target_resolve(&context->node, &device, &error))
			report_line(&context->report, REPORT_WARN, "%s:%u: %s",
				    map->path, line->number, error.text);
		map_check_nics(map, line, &context->node, &context->report);
	}
}

/* A missing device is no fault: a job may well set its own. */
static void check_settings(struct context *context,
			   const struct choices *choices)
{
	const struct policy *policy = context_policy(context);
	struct ranking ranking;

	if (policy && !policy->rank)
		context_can_rank(context, policy);
	context_limit(context);
	if (context->settings.values[SETTING_DEVICE] &&
	    !unless_out_of_memory(
		    context_rank(context, choices->policy, NULL, &ranking)))
		ranking_free(&ranking);
	check_map(context);
}

static void check_node(json_t *findings, struct inquiry *inquiry)
{
	struct choices choices;

	if (!inquiry_read_node(inquiry)) {
		add_finding(
			findings, "no-rdma-device",
			"load the NICs' driver; ibv_devices should list them",
			"there is no RDMA device");
		return;
	}
	if (!node_has_usable_nic(&inquiry->context.node)) {
		add_finding(findings, "no-usable-nic",
			    "see each one's state in fi_affinity show",
			    "every NIC is down, excluded or withheld");
		return;
	}
	choices_make(&choices, inquiry, NULL);
	check_settings(&inquiry->context, &choices);
	check_hardware(findings, &choices);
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

int run_check(struct inquiry *inquiry)
{
	json_t *findings = need_memory(json_array());
	bool healthy;

	inquiry->context.report.emit = add_warning;
	inquiry->context.report.arg = findings;
	check_plugin(findings, inquiry);
	check_node(findings, inquiry);

	healthy = !json_array_size(findings);
	if (inquiry->options.flags & OPTION_JSON)
		json_print(json_pack("{s:b, s:O}", "healthy", healthy,
				     "findings", findings),
			   stdout);
	else
		print_findings(findings);
	json_decref(findings);
	inquiry_note_idle_plugin(inquiry);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
