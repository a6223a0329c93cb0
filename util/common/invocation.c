/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/capture/capture.h"
#include "config/params.h"
#include "common/invocation.h"
#include "common/text.h"
#include "policy/policy.h"
#include "read/pci/health.h"
#include "policy/overrides.h"
#include "read/pci/topology.h"

static void print_warning(void *arg, const struct report *report)
{
	(void) arg;
	warnx("%s", report_line(report).text);
}

/* The plugin defines this setting once attached, and no libfabric does. */
static bool plugin_is_attached(const char *name)
{
	struct fi_param *params;
	bool found = false;
	int count;

	if (fi_getparams(&params, &count))
		return false;
	for (int i = 0; i < count; i++)
		found |= !strcmp(params[i].name,
				 setting_variable(name, SETTING_LIMIT).text);
	fi_freeparams(params);
	return found;
}

static const char *lookup(const char *name, enum setting setting)
{
	static struct fi_provider providers[NIC_KIND_COUNT];
	struct fi_provider *provider =
		&providers[nic_kind_find(name) - nic_kinds];

	if (!provider->name) {
		provider->name = name;
		for (enum setting each = 0; each < SETTING_COUNT; each++)
			param_define(provider, each);
	}
	return param_get(provider, setting);
}

static const struct nic_kind *load_capture(struct snapshot *snapshot,
					   const char *path)
{
	struct capture_error error;

	if (need_resources(capture_load(path, &snapshot->machine,
					&snapshot->process, &error)))
		errx(EXIT_USAGE, "cannot read capture %s: %s",
		     printable(path).text, printable(error.text).text);
	return nic_kind_find(snapshot->machine.provider);
}

/* NULL unless the user or the command names one. */
static const struct nic_kind *named_kind(const struct options *options)
{
	const char *name = option_value(options, "provider");

	if (!name && options->command->default_provider)
		name = options->command->default_provider();
	if (name && !nic_kind_find(name))
		errx(EXIT_USAGE,
		     "unknown provider \"%s\"; see fi_affinity --help",
		     printable(name).text);
	return name ? nic_kind_find(name) : NULL;
}

static void choose_kind(struct invocation *invocation)
{
	const struct nic_kind *named = named_kind(&invocation->options),
			      *kind = named;
	struct reader reader = {0};

	if (invocation->capture)
		kind = load_capture(&invocation->snapshot, invocation->capture);
	else if (!named)
		kind = nic_kind_of_machine(&reader);
	need_resources(reader.resource_error);
	if (named && named != kind)
		errx(EXIT_USAGE, "the capture holds the NICs of %s",
		     kind->provider);

	invocation->kind = kind;
	invocation->snapshot.config.settings.provider = kind->provider;
	invocation->snapshot.config.settings.provider_is_named = named;
}

void invocation_start(struct invocation *invocation)
{
	struct settings *settings = &invocation->snapshot.config.settings;
	const char *const *given = invocation->options.settings;

	invocation->capture = option_value(&invocation->options, "from");
	choose_kind(invocation);

	/* This starts libfabric, which reads libfabric.conf. */
	invocation->plugin_attached = plugin_is_attached(settings->provider);

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (given[setting])
			need_resources(settings_give(settings, setting,
						     given[setting]));
	need_resources(settings_look_up(settings, lookup));
	invocation->logger.write = print_warning;
	invocation->logger.provider = settings->owner;

	/* A topology file that the environment names is this machine's. */
	if (invocation->capture && !span_of(given[SETTING_TOPOLOGY]).len) {
		free(settings->values[SETTING_TOPOLOGY]);
		settings->values[SETTING_TOPOLOGY] = NULL;
	}
}

static void adapt_capture(struct snapshot *snapshot)
{
	const struct setting_file *topology =
		snapshot->config.settings.topology;

	if (topology)
		need_resources(topology_apply_file(&snapshot->machine, topology,
						   &snapshot->reports));
	overrides_apply(&snapshot->config.overrides, &snapshot->machine);
}

static void read_live(struct snapshot *snapshot)
{
	struct snapshot_request request = {
		.parts = PART_NUMBERING | PART_NETWORKS | PART_PLACES};
	struct reader reader = {.machine = &snapshot->machine};

	need_resources(snapshot_read(snapshot, &request));
	read_health(&reader);
	need_resources(reader.resource_error);
}

bool invocation_read_machine(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	struct config *config = &snapshot->config;

	if (!invocation->capture && !nic_kind_is_present(invocation->kind))
		return false;
	need_resources(
		config_read_files(&config->settings, CONFIG_FOR_QUESTIONS));
	need_resources(
		config_parse(config, CONFIG_FOR_QUESTIONS, &snapshot->reports));
	if (invocation->capture)
		adapt_capture(snapshot);
	else
		read_live(snapshot);
	if (!snapshot->machine.nic_count)
		return false;

	overrides_check(&config->overrides, &snapshot->machine, NULL,
			&snapshot->reports);
	invocation_log(invocation, &snapshot->reports);
	return true;
}

void invocation_need_machine(struct invocation *invocation)
{
	struct reports reports = {0};

	if (invocation_read_machine(invocation))
		return;
	report_no_rdma_device(&reports, invocation->kind->provider);
	invocation_log(invocation, &reports);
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

	invocation_log(invocation, &reports);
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
	need_resources(plan_make(plan, input));
	log_plan_reports(&invocation->logger, plan);
	return plan->chosen->assigned_count;
}

void invocation_log(struct invocation *invocation, struct reports *reports)
{
	if (reports->incomplete)
		need_memory(NULL);
	log_reports(&invocation->logger, reports);
	reports_free(reports);
}

const char *invocation_plugins_value(const struct invocation *invocation,
				     enum setting setting)
{
	const struct settings *settings = &invocation->snapshot.config.settings;

	return nic_kind_find(settings->owner) == invocation->kind ?
		       settings->values[setting] :
		       NULL;
}

void invocation_note_idle_plugin(const struct invocation *invocation)
{
	const struct policy *policy = policy_find(
		invocation_plugins_value(invocation, SETTING_POLICY));
	const char *device =
		invocation_plugins_value(invocation, SETTING_DEVICE);
	const char *provider = invocation->kind->provider;

	if (invocation->capture || !isatty(STDERR_FILENO) || !policy ||
	    (policy->plan && device))
		return;
	fflush(stdout);
	fputs("\nThe plugin keeps libfabric's order until you set\n", stderr);
	if (!policy->plan)
		fprintf(stderr, "  %s=auto\n",
			setting_variable(provider, SETTING_POLICY).text);
	if (!device)
		fprintf(stderr, "  %s=gpu:rank\n",
			setting_variable(provider, SETTING_DEVICE).text);
}
