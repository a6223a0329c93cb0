/* SPDX-License-Identifier: BSD-2-Clause */
/* Our own plugin, in the job's libfabric. */
#include "common/pins/stacks.h"

void pin_option(struct pins *pins, const struct invocation *invocation,
		enum setting setting)
{
	const char *value =
		invocation->snapshot.config.settings.values[setting];
	char path[PATH_MAX];

	if (!invocation->options.settings[setting])
		return;

	/* The job may change its directory. */
	if (value &&
	    (setting == SETTING_CONFIG || setting == SETTING_TOPOLOGY) &&
	    realpath(value, path))
		value = path;
	pins_impose(pins,
		    setting_variable(invocation->kind->provider, setting).text,
		    value ? value : "");
}

/*
 * gpu:rank is left for the plugin to resolve.  Only it can tell that MPI is its
 * caller, and it would obey a named GPU even where the rails are apart.
 */
void pin_plugin(struct pins *pins, const struct selection *selection)
{
	const struct plan *plan = selection->plan;
	const struct config *config = plan->input.config;
	const struct settings *settings = &config->settings;
	struct sentence summary = plan_summary(
		plan, plan->input.process->local_rank, config->limit);

	if (!settings->options[SETTING_POLICY] &&
	    !policy_ranks_nics(policy_parse(settings->values[SETTING_POLICY])))
		pins_set(pins,
			 setting_variable(settings->provider, SETTING_POLICY)
				 .text,
			 "auto");
	if (!settings->values[SETTING_DEVICE])
		pins_set(pins,
			 setting_variable(settings->provider, SETTING_DEVICE)
				 .text,
			 "gpu:rank");

	/* The digest keeps the plugin from saying the same again. */
	if (config->verbose && selection->is_for_one_rank) {
		log_line_to_stderr(summary.text);
		pins_impose(pins, SUMMARY_VARIABLE,
			    summary_digest(summary.text).text);
	}
}
