/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/capture.h"
#include "config/params.h"
#include "invocation.h"
#include "output/text.h"
#include "policy/policy.h"
#include "read/health.h"
#include "read/overrides.h"
#include "read/topology.h"

static struct fi_provider provider = {.name = "verbs"};

static void print_warning(void *arg, const struct report *report)
{
	(void) arg;
	warnx("%s", report_line(report).text);
}

/* The plugin defines this setting once attached, and no libfabric does. */
static bool plugin_is_attached(void)
{
	struct fi_param *params;
	bool found = false;
	int count;

	if (fi_getparams(&params, &count))
		return false;
	for (int i = 0; i < count; i++)
		found |= !strcmp(params[i].name,
				 setting_names[SETTING_LIMIT].variable);
	fi_freeparams(params);
	return found;
}

static const char *lookup(enum setting setting)
{
	param_define(&provider, setting);
	return param_get(&provider, setting);
}

void invocation_start(struct invocation *invocation)
{
	struct settings *settings = &invocation->snapshot.config.settings;
	const char *const *given = invocation->options.settings;

	invocation->capture = option_value(&invocation->options, "from");
	invocation->voice.say = print_warning;

	/* This starts libfabric, which reads libfabric.conf. */
	invocation->plugin_attached = plugin_is_attached();

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (given[setting])
			unless_short(settings_give(settings, setting,
						   given[setting]));
	unless_short(settings_look_up(settings, lookup));

	/* A topology file that the environment names is this machine's. */
	if (invocation->capture && !span_of(given[SETTING_TOPOLOGY]).len) {
		free(settings->values[SETTING_TOPOLOGY]);
		settings->values[SETTING_TOPOLOGY] = NULL;
	}
}

static void read_capture(struct snapshot *snapshot, const char *path)
{
	const struct setting_file *topology =
		snapshot->config.settings.topology;
	struct capture_error error;

	if (unless_short(capture_load(path, &snapshot->machine,
				      &snapshot->process, &error)))
		errx(EXIT_USAGE, "cannot read capture %s: %s",
		     printable(path).text, printable(error.text).text);
	if (topology)
		unless_short(topology_apply_file(&snapshot->machine, topology,
						 &snapshot->reports));
	overrides_apply(&snapshot->config.overrides, &snapshot->machine);
}

static void read_live(struct snapshot *snapshot)
{
	struct snapshot_request request = {
		.parts = PART_NUMBERING | PART_NETWORKS | PART_PLACES};
	struct reader reader = {.machine = &snapshot->machine};

	unless_short(snapshot_read(snapshot, &request));
	read_health(&reader);
	unless_short(reader.shortage);
}

bool invocation_read_machine(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	struct config *config = &snapshot->config;

	if (!invocation->capture && !nic_kind_is_present(nic_kinds))
		return false;
	unless_short(
		config_read_files(&config->settings, CONFIG_FOR_QUESTIONS));
	unless_short(
		config_parse(config, CONFIG_FOR_QUESTIONS, &snapshot->reports));
	if (invocation->capture)
		read_capture(snapshot, invocation->capture);
	else
		read_live(snapshot);
	if (!snapshot->machine.nic_count)
		return false;

	overrides_check(&config->overrides, &snapshot->machine, NULL,
			&snapshot->reports);
	invocation_say(invocation, &snapshot->reports);
	return true;
}

void invocation_need_machine(struct invocation *invocation)
{
	struct reports reports = {0};

	if (invocation_read_machine(invocation))
		return;
	report_no_rdma_device(&reports);
	invocation_say(invocation, &reports);
	exit(EXIT_FAILURE);
}

bool invocation_find_target(struct invocation *invocation,
			    struct target *target)
{
	struct reports reports = {0};
	int ret = snapshot_find_target(
		&invocation->snapshot,
		invocation->options.settings[SETTING_DEVICE] ?
			invocation->snapshot.config.target :
			NULL,
		target, &reports);

	invocation_say(invocation, &reports);
	return !ret;
}

bool invocation_plan(struct invocation *invocation, struct plan *plan)
{
	struct plan_input input = snapshot_input(&invocation->snapshot);
	struct target target;

	*plan = (struct plan){0};
	if (!input.policy || !invocation_find_target(invocation, &target))
		return false;
	input.target = &target;
	unless_short(plan_make(plan, input));
	say_plan_reports(&invocation->voice, plan);
	return plan->chosen->own;
}

void invocation_say(struct invocation *invocation, struct reports *reports)
{
	if (reports->incomplete)
		need_memory(NULL);
	say_reports(&invocation->voice, reports);
	reports_free(reports);
}

void invocation_note_idle_plugin(const struct invocation *invocation)
{
	char *const *values = invocation->snapshot.config.settings.values;
	const struct policy *policy = policy_find(values[SETTING_POLICY]);

	if (invocation->capture || !isatty(STDERR_FILENO) || !policy ||
	    (policy->plan && values[SETTING_DEVICE]))
		return;
	fflush(stdout);
	fprintf(stderr,
		"\nThe plugin keeps libfabric's order until you set\n%s%s",
		policy->plan ? "" : "  FI_VERBS_NIC_AFFINITY_POLICY=auto\n",
		values[SETTING_DEVICE] ?
			"" :
			"  FI_VERBS_AFFINITY_DEVICE=gpu:rank\n");
}
