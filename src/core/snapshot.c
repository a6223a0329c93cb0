/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "base/signals.h"
#include "policy/policy.h"
#include "policy/resolve.h"
#include "policy/overrides.h"
#include "core/snapshot.h"

const struct nic_kind *snapshot_kind(const struct config *config,
				     const struct nic_kind *wanted)
{
	return wanted && !config->settings.provider_is_named ?
		       wanted :
		       nic_kind_find(config->settings.provider);
}

static struct read_request what_to_read(const struct config *config,
					const struct snapshot_request *request)
{
	const struct policy *policy = config->policy;
	bool plans = policy && policy->plan && !request->nics_only;
	struct read_request read = {
		.kind = snapshot_kind(config, request->kind),
		.parts = request->parts |
			 (request->nics_only ? 0 : config->needs),
		.device = PCI_NONE,
		.tree = TREE_SYSFS,
		.topology = config->settings.topology,
		.mark_not_in_provider =
			plans ? request->mark_not_in_provider : NULL,
		.arg = request->arg,
	};
	struct target target;

	/* hwloc is too dear for distances that are only shown. */
	if (plans && policy->needs & PART_PLACES && !request->spare_hwloc)
		read.tree = config->tree;
	if (plans && target_parse(span_of(request->target ? request->target :
							    config->target),
				  &target)) {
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
	free(snapshot->order.slots);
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

int snapshot_find_target(const struct snapshot *snapshot, const char *text,
			 struct target *target, struct reports *reports)
{
	return target_find(
		&snapshot->machine, &snapshot->process,
		text ? "target" : setting_names[SETTING_DEVICE].variable,
		text ? text : snapshot->config.target, target, reports);
}
