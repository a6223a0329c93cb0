/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "base/signals.h"
#include "policy/plan.h"
#include "core/snapshot.h"

int machine_find_kind(setting_lookup *lookup, const struct nic_kind **kind)
{
	const struct nic_kind *best = nic_kinds;
	struct reader reader = {0};
	size_t most = 0;

	for (size_t i = 0; i < NIC_KIND_COUNT; i++) {
		size_t count = nic_kind_count(&reader, &nic_kinds[i], SIZE_MAX);
		enum policy policy = POLICY_NONE;

		if (count && nic_kinds[i].opt_in)
			reader_note(&reader,
				    policy_look_up(nic_kinds[i].provider,
						   lookup, &policy));
		if (policy_ranks_nics(policy))
			count = SIZE_MAX;
		if (count > most) {
			best = &nic_kinds[i];
			most = count;
		}
	}
	*kind = reader.resource_error ? NULL : best;
	return reader.resource_error;
}

static struct read_request what_to_read(const struct config *config,
					const struct snapshot_request *request)
{
	bool plans = policy_ranks_nics(config->policy) && !request->nics_only;
	struct read_request read = {
		.kind = nic_kind_find(config->settings.provider),
		.parts = request->parts |
			 (request->nics_only ? 0 : config->needs),
		.device = PCI_NONE,
		.tree = TREE_SYSFS,
		.topology = config->settings.topology,
		.mark_not_in_provider =
			plans ? request->mark_not_in_provider : NULL,
		.arg = request->arg,
	};
	struct target target = config->target;

	/* hwloc is too dear for distances that are only shown. */
	if (plans && config->policy == POLICY_AUTO && !request->spare_hwloc)
		read.tree = config->tree;
	if (request->target)
		target_parse(span_of(request->target), &target);
	if (plans && target.kind != TARGET_INVALID) {
		read.parts |= target_needs(&target);
		read.device = target.addr;
	}
	if (request->earlier) {
		read.earlier_machine = &request->earlier->machine;
		read.earlier_process = &request->earlier->process;
	}
	return read;
}

int snapshot_read(struct snapshot *snapshot,
		  const struct snapshot_request *request)
{
	struct read_request read = what_to_read(&snapshot->config, request);
	struct reader reader = {.machine = &snapshot->machine,
				.process = &snapshot->process,
				.reports = &snapshot->reports};
	sigset_t signals;

	signals_defer(&signals);
	read_machine(&reader, &read);
	signals_resume(&signals);

	overrides_apply(&snapshot->config.overrides, &snapshot->machine);
	return snapshot->reports.incomplete ? -ENOMEM : reader.resource_error;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (enum caller caller = 0; caller < CALLER_COUNT; caller++)
		free(snapshot->orders[caller].slots);
	reports_free(&snapshot->reports);
	free(snapshot->process.gpus);
	machine_free(&snapshot->machine);
	config_free(&snapshot->config);
}

struct plan_input snapshot_input(const struct snapshot *snapshot)
{
	return (struct plan_input){.machine = &snapshot->machine,
				   .process = &snapshot->process,
				   .config = &snapshot->config,
				   .policy = snapshot->config.policy};
}

int snapshot_ask_rails(struct snapshot *snapshot)
{
	const struct target cpus = {.kind = TARGET_CPU, .addr = PCI_NONE};
	struct plan_input input = snapshot_input(snapshot);
	struct plan plan;
	int ret;

	input.policy = POLICY_AUTO;
	input.target = &cpus;
	ret = plan_make_for_list(&plan, input);
	if (!ret)
		ret = rails_ask(&plan, &snapshot->machine.rails);
	plan_free(&plan);
	return ret;
}

int snapshot_find_target(const struct snapshot *snapshot, const char *text,
			 struct target *target, struct reports *reports)
{
	const struct config *config = &snapshot->config;
	struct sentence source =
		text ? sentence("target") :
		       setting_source(&config->settings, SETTING_DEVICE);
	size_t earlier = reports->count;
	int ret;

	*target = config->target;
	if (text)
		target_parse(span_of(text), target);
	ret = target_resolve(&snapshot->machine, &snapshot->process, target,
			     sentence("%s \"%.80s\"", source.text,
				      text ? text : config->target_text)
				     .text,
			     reports);
	if (ret && !text && reports->count > earlier)
		reports->items[earlier].id =
			setting_report_id(&config->settings, SETTING_DEVICE);
	return ret;
}
