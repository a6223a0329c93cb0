/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/capture/capture.h"
#include "common/libfabric.h"
#include "read/net/ports.h"
#include "read/pci/health.h"
#include "read/pci/topology.h"

static void print_warning(void *arg, const struct report *report)
{
	(void) arg;
	warnx("%s", report_line(report).text);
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

static void choose_kind(struct invocation *invocation, setting_lookup *lookup)
{
	const char *name = option_value(&invocation->options, "provider");
	const struct nic_kind *named =
		name ? nic_kind_find(name) : invocation->kind;
	const struct nic_kind *kind = named;

	if (invocation->capture)
		kind = load_capture(&invocation->snapshot, invocation->capture);
	else if (!named)
		need_resources(machine_find_kind(lookup, &kind));
	if (named && named != kind)
		errx(EXIT_USAGE, "the capture holds the NICs of %s",
		     kind->provider);

	invocation->kind = kind;
	invocation->snapshot.config.settings.provider = kind->provider;
}

void invocation_start(struct invocation *invocation)
{
	struct settings *settings = &invocation->snapshot.config.settings;
	char *const *given = invocation->options.settings;
	setting_lookup *lookup;

	invocation->capture = option_value(&invocation->options, "from");
	lookup = invocation->options.command->asks_libfabric &&
				 !invocation->capture ?
			 libfabric_lookup :
			 quickest_lookup();
	choose_kind(invocation, lookup);

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (given[setting])
			need_resources(settings_give_option(
				settings, setting, given[setting],
				setting_options[setting].name));
	need_resources(settings_look_up(settings, lookup));
	invocation->logger.write = print_warning;

	/* A topology file that the environment names is this machine's. */
	if (invocation->capture && !span_of(given[SETTING_TOPOLOGY]).len) {
		free(settings->values[SETTING_TOPOLOGY]);
		settings->values[SETTING_TOPOLOGY] = NULL;
	}
}

static void adapt_capture(struct snapshot *snapshot)
{
	const struct kept_file *topology = snapshot->config.settings.topology;

	if (topology)
		need_resources(topology_apply_file(&snapshot->machine, topology,
						   &snapshot->reports));
	overrides_apply(&snapshot->config.overrides, &snapshot->machine);
}

static void read_live(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	struct snapshot_request request = {
		.parts = PART_NUMBERING | PART_NETWORKS | PART_PLACES,
		.mark_not_in_provider =
			invocation->minds_filters ? mark_filtered_nics : NULL};
	struct reader reader = {.machine = &snapshot->machine};

	need_resources(snapshot_read(snapshot, &request));
	if (invocation->skips_links)
		for (size_t i = 0; i < snapshot->machine.nic_count; i++)
			read_port_health(&reader, &snapshot->machine.nics[i]);
	else
		read_health(&reader);
	need_resources(reader.resource_error);
	need_resources(snapshot_ask_rails(snapshot));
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
		read_live(invocation);
	if (!snapshot->machine.nic_count)
		return false;

	overrides_check(config, &snapshot->machine, NULL, &snapshot->reports);
	invocation_log(invocation, &snapshot->reports);
	return true;
}

bool invocation_need_machine(struct invocation *invocation)
{
	struct reports reports = {0};

	if (invocation_read_machine(invocation))
		return true;
	report_no_rdma_device(&reports, invocation->kind->provider);
	invocation_log(invocation, &reports);
	return false;
}

bool invocation_find_target(struct invocation *invocation,
			    struct target *target)
{
	struct reports reports = {0};
	int ret = snapshot_find_target(&invocation->snapshot, NULL, target,
				       &reports);

	invocation_log(invocation, &reports);
	return !ret;
}

bool invocation_plan(struct invocation *invocation, struct plan *plan)
{
	struct plan_input input = snapshot_input(&invocation->snapshot);
	struct target target;

	*plan = (struct plan){0};
	if (input.policy == POLICY_INVALID ||
	    !invocation_find_target(invocation, &target))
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
