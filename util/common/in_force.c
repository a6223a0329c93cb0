/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/choices.h"
#include "common/libfabric.h"
#include "common/table.h"

static const char *const numbering_doubts[NUMBERING_COUNT] = {
	[NUMBERING_MIXED_MODELS] = "CUDA may number GPUs of several models in "
				   "another order; set "
				   "CUDA_DEVICE_ORDER=PCI_BUS_ID",
	[NUMBERING_UNREADABLE] = "only the GPUs' runtime can tell which of "
				 "them this process sees",
	[NUMBERING_ASSUMED] = "GPUs are numbered in PCI order, as their "
			      "driver's files are absent",
};

static bool has_policy(const struct settings *settings)
{
	return policy_ranks_nics(
		policy_parse(settings->values[SETTING_POLICY]));
}

/* The plugin does not see --device, nor explain's target. */
static bool has_device(const struct settings *settings)
{
	struct settings plugins = {.provider = settings->provider};
	bool found;

	need_resources(settings_look_up_one(&plugins, SETTING_DEVICE,
					    quickest_lookup()));
	found = plugins.values[SETTING_DEVICE];
	settings_free(&plugins);
	return found;
}

static bool is_in_force(const struct settings *settings)
{
	return has_policy(settings) && !settings->options[SETTING_POLICY] &&
	       has_device(settings);
}

/* The caller frees it. */
static json_t *list_assumptions(const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	const char *doubt = numbering_doubts[plan->input.process->numbering];
	json_t *list = json_array();
	bool unsettled = false;

	if (doubt && machine->gpu_count)
		json_append(list, json_string(doubt));
	for (size_t i = 0; i < machine->nic_count; i++)
		unsettled |= plan->verdicts[i].unsettled;
	if (unsettled)
		json_append(
			list,
			json_sprintf("the job's network is a guess here; %s "
				     "settles it",
				     setting_variable(machine->provider,
						      SETTING_NETWORK)
					     .text));
	return list;
}

bool find_rails_apart(const struct plans *plans, struct report *why)
{
	const struct plan *plan = plans->for_libfabric.rankings ?
					  &plans->for_libfabric :
					  &plans->whole;
	struct reports reports = {0};
	bool apart = plan_has_rails_apart(plan, &reports);

	if (apart && !reports.count)
		report_add(&reports, REPORT_RAILS_APART,
			   "set it to connected if fi_affinity reach says so",
			   "%s is isolated, so every rank gets the same list",
			   setting_source(&plan->input.config->settings,
					  SETTING_RAILS)
				   .text);
	if (apart)
		*why = *(struct report *) need_memory(reports.items);
	reports_free(&reports);
	return apart;
}

/* show's plan has no target, but the plugin's has the one that is set. */
static bool spreads_ranks(const struct plan *plan)
{
	enum target_kind kind = plan->input.config->target.kind;

	return kind == TARGET_GPU_RANK || kind == TARGET_CPU;
}

static void print_settings(const struct plan_input *input)
{
	const struct settings *settings = &input->config->settings;

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (settings->values[setting] && !settings->options[setting])
			printf("Set: %s=%s\n",
			       printable(setting_source(settings, setting).text)
				       .text,
			       printable(settings->values[setting]).text);
	if (is_in_force(settings))
		return;
	if (settings->options[SETTING_POLICY]) {
		puts("Not in force: the plugin does not see this command's "
		     "options.");
		return;
	}
	puts("Not in force: the plugin keeps libfabric's order until you set");
	if (!has_policy(settings))
		printf("    %s=auto\n",
		       setting_variable(settings->provider, SETTING_POLICY)
			       .text);
	if (!has_device(settings))
		printf("    %s=%s\n",
		       setting_variable(settings->provider, SETTING_DEVICE)
			       .text,
		       input->machine->gpu_count ? "gpu:rank" : "cpu");
	if (nic_kind_find(settings->provider)->opt_in)
		puts("Never set them for a job that uses aws-ofi-nccl.");
}

void print_in_force(const struct plans *plans)
{
	const struct reports *reports = &plans->for_libfabric.reports;
	const struct plan *plan = &plans->whole;
	json_t *assumptions = list_assumptions(plan);
	struct report why;

	putchar('\n');
	print_settings(&plan->input);
	for (size_t i = 0; i < json_array_size(assumptions); i++)
		print_wrapped(
			stdout, 4, "Assumed: %s.",
			json_string_value(json_array_get(assumptions, i)));
	json_decref(assumptions);

	for (size_t i = 0; i < reports->count; i++)
		if (reports->items[i].id == REPORT_NO_ADDRESS)
			print_wrapped(stdout, 4, "%s.",
				      printable(reports->items[i].cause).text);
	if (plan->input.policy != POLICY_AUTO || !find_rails_apart(plans, &why))
		return;
	print_wrapped(stdout, 4, "%s plugin stands aside: %s.",
		      spreads_ranks(plan) ? "The" : "For gpu:rank and cpu, the",
		      printable(why.cause).text);
	print_wrapped(stdout, 4, "Remedy: %s.", printable(why.remedy).text);
}

json_t *json_add_in_force(json_t *object, const struct plans *plans)
{
	const struct plan *plan = &plans->whole;
	struct report why;

	/* A map is obeyed regardless. */
	bool apart = plan->input.policy == POLICY_AUTO &&
		     find_rails_apart(plans, &why);

	return json_merge(
		object,
		json_pack("{s:b, s:o, s:b, s:o}", "policy_in_force",
			  is_in_force(&plan->input.config->settings), "assumed",
			  list_assumptions(plan), "stands_aside",
			  apart && spreads_ranks(plan), "rails_apart",
			  apart ? json_pack("{s:o, s:o}", "problem",
					    json_of_name(why.cause), "remedy",
					    json_of_name(why.remedy)) :
				  json_null()));
}
