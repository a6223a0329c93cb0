/* SPDX-License-Identifier: BSD-2-Clause */
/* Settings that cannot be honoured, or that leave the plugin idle. */
#include "check/check.h"
#include "common/libfabric.h"

/* A missing device is no fault: a job may well set its own. */
void check_values(struct audit *audit)
{
	struct invocation *invocation = audit->invocation;
	struct plan_input input = snapshot_input(&invocation->snapshot);
	struct reports reports = {0};
	struct plan plan = {0};

	if (machine_has_usable_nic(audit->machine)) {
		if (audit->settings->values[SETTING_DEVICE])
			invocation_plan(invocation, &plan);
		plan_free(&plan);
		config_check_unused(input.config, &reports);
		map_check(&input, &reports);
		invocation_log(invocation, &reports);
	}
	add_reports(audit, REPORT_BAD_SETTING);
}

/* Every node has the same file, and one slip in it must not drain them all. */
void check_site_file(struct audit *audit)
{
	add_reports(audit, REPORT_BAD_SITE_SETTING);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (audit->settings->origins[setting] ==
			    ORIGIN_LIBFABRIC_CONF &&
		    quickest_lookup() != libfabric_lookup)
			add_finding(audit, false, "move it to nicaff.conf",
				    "%s is in a libfabric.conf that env, exec "
				    "and show do not find",
				    variable_of(audit, setting).text);
}

/* The setting whose name ends in the same word. */
static struct sentence rename_remedy(const struct audit *audit,
				     const char *variable)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (!strcasecmp(strrchr(variable, '_'),
				strrchr(setting_names[setting].suffix, '_')))
			return sentence("call it %s",
					variable_of(audit, setting).text);
	return sentence("fi_verbs_affinity(7) lists the settings");
}

/* libfabric's own variables for threads' affinity end in that word. */
void check_names(struct audit *audit)
{
	for (char **entry = environ; *entry; entry++) {
		struct sentence name =
			sentence("%.*s", (int) strcspn(*entry, "="), *entry);
		const struct nic_kind *kind;
		enum setting setting;

		if (strncasecmp(name.text, "FI_", 3) != 0 ||
		    !(strcasestr(name.text, "AFFINITY_") ||
		      strcasestr(name.text, "NIC_AFFINITY")))
			continue;
		kind = setting_of_variable(span_of(name.text), &setting);
		if (!kind ||
		    strcmp(setting_variable(kind->provider, setting).text,
			   name.text) != 0)
			add_finding(audit, false,
				    rename_remedy(audit, name.text).text,
				    "%s is no setting, and has no effect",
				    name.text);
	}
}

void check_policy(struct audit *audit)
{
	char *const *values = audit->settings->values;
	enum policy policy = policy_parse(values[SETTING_POLICY]);
	struct sentence remedy =
		sentence("set %s=auto and %s=gpu:rank, in the job or in %s",
			 variable_of(audit, SETTING_POLICY).text,
			 variable_of(audit, SETTING_DEVICE).text,
			 site_path() ? site_path() : "the site file");

	if (policy_ranks_nics(policy) && !values[SETTING_DEVICE])
		add_finding(audit, false, remedy.text,
			    "no device is set, so the plugin orders the NICs "
			    "only for a job that sets one");
	else if (values[SETTING_POLICY] &&
		 (policy == POLICY_NONE || policy == POLICY_OFF))
		add_finding(
			audit, false, remedy.text,
			"%s is %s, so libfabric's order stays",
			setting_source(audit->settings, SETTING_POLICY).text,
			policy_names[policy]);
	else if (!values[SETTING_POLICY] && !audit->invocation->kind->opt_in)
		add_finding(audit, false, remedy.text,
			    "no policy is set, so libfabric's order stays");
}

void check_opt_in(struct audit *audit)
{
	const struct nic_kind *kind = audit->invocation->kind;

	if (kind->opt_in && !audit->settings->values[SETTING_POLICY])
		add_finding(audit, false,
			    sentence("run a job under fi_affinity exec "
				     "--provider %s, unless it uses "
				     "aws-ofi-nccl",
				     kind->provider)
				    .text,
			    "the plugin leaves the lists of %s as they are",
			    kind->provider);
}
