/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "config/config.h"
#include "policy/policy.h"

static bool parse_limit(struct span text, struct config *config)
{
	int number;

	if (span_is(text, "own"))
		config->limit = LIMIT_ASSIGNED;
	else if (span_to_int(text, &number))
		config->limit = (size_t) number;
	else
		return false;
	return true;
}

static bool parse_tree(struct span text, struct config *config)
{
	config->tree = span_is(text, "sysfs") ? TREE_SYSFS : TREE_HWLOC;
	return config->tree == TREE_SYSFS || span_is(text, "hwloc");
}

/* libfabric's words for a boolean, and UCX's. */
static bool parse_verbose(struct span text, struct config *config)
{
	static const char *const words[][2] = {{"0", "1"},
					       {"no", "yes"},
					       {"false", "true"},
					       {"off", "on"},
					       {"n", "y"}};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		config->verbose = span_is(text, words[i][true]);
		if (config->verbose || span_is(text, words[i][false]))
			return true;
	}
	return false;
}

static const struct {
	bool (*parse)(struct span text, struct config *config);
	const char *remedy;
} plain_settings[SETTING_COUNT] = {
	[SETTING_LIMIT] = {parse_limit,
			   "give a whole number of NICs, own, or 0 for all"},
	[SETTING_TREE] = {parse_tree, "give hwloc or sysfs"},
	[SETTING_VERBOSE] = {parse_verbose, "give 1 or 0"},
};

static bool parse_plain(enum setting setting, const char *value,
			struct config *config)
{
	struct span text = span_trim(span_of(value));

	return !text.len || !plain_settings[setting].parse ||
	       plain_settings[setting].parse(text, config);
}

const char *config_remedy(enum setting setting, const char *value)
{
	struct config scratch;

	return parse_plain(setting, value, &scratch) ?
		       NULL :
		       plain_settings[setting].remedy;
}

static const struct policy *policy_for(const struct settings *settings,
				       enum config_user user)
{
	const struct policy *policy =
		policy_find(settings->values[SETTING_POLICY]);

	if (user == CONFIG_FOR_QUESTIONS && policy && !policy->plan)
		return policy_find("auto");
	return policy;
}

int config_read_files(struct settings *settings, enum config_user user)
{
	const struct policy *policy = policy_for(settings, user);
	struct config config = {0};
	int ret = 0;

	parse_plain(SETTING_VERBOSE, settings->values[SETTING_VERBOSE],
		    &config);
	if (policy && policy->needs_map)
		ret = settings_read_file(settings, SETTING_CONFIG);
	if (!ret && (user == CONFIG_FOR_QUESTIONS || config.verbose ||
		     (policy && policy->needs & PART_PLACES)))
		ret = settings_read_file(settings, SETTING_TOPOLOGY);
	return ret;
}

/* Returns 0, -FI_ENOMEM, or -FI_EINVAL after a report. */
static int parse_map(struct config *config, struct reports *reports)
{
	struct setting_file *file = config->settings.map;
	int ret;

	if (!file) {
		report_add(reports, REPORT_BAD_SETTING,
			   "set FI_VERBS_NIC_AFFINITY_CONFIG to its file",
			   "the %s policy needs a map", config->policy->name);
		return -FI_EINVAL;
	}
	if (file->error) {
		report_add(reports, REPORT_BAD_SETTING,
			   "check FI_VERBS_NIC_AFFINITY_CONFIG",
			   "cannot read map %s: %s", file->path,
			   file_error(file->error, MAP_MAX_MIB).text);
		return -FI_EINVAL;
	}
	config->map.path = file->path;
	ret = map_parse(&config->map, &file->text);
	if (ret == -FI_EINVAL)
		report_add(reports, REPORT_BAD_SETTING,
			   "save it as plain UTF-8", "map %s is not text",
			   file->path);
	return ret;
}

void config_check_limit(const struct config *config, struct reports *reports)
{
	if (config->limit && !config->settings.values[SETTING_POLICY])
		report_add(reports, REPORT_BAD_SETTING,
			   "set FI_VERBS_NIC_AFFINITY_POLICY to auto or manual",
			   "%s needs a policy",
			   setting_names[SETTING_LIMIT].variable);
}

static void parse_policy(struct config *config, enum config_user user,
			 struct reports *reports)
{
	char *const *values = config->settings.values;

	config->policy = policy_for(&config->settings, user);
	config->target = values[SETTING_DEVICE];
	if (!config->target && user == CONFIG_FOR_QUESTIONS)
		config->target = "gpu:rank";

	if (!config->policy) {
		report_add(reports, REPORT_BAD_SETTING, "use one of those",
			   "%s: unknown policy \"%.80s\", which is not %s",
			   setting_names[SETTING_POLICY].variable,
			   values[SETTING_POLICY], policy_names().text);
	} else if (config->policy->plan && !config->target) {
		report_add(reports, REPORT_BAD_SETTING,
			   "set FI_VERBS_AFFINITY_DEVICE to " TARGET_FORMS,
			   "the %s policy needs a device",
			   config->policy->name);
		config->policy = NULL;
	} else if (user == CONFIG_FOR_PLUGIN) {
		config_check_limit(config, reports);
	}
}

static unsigned int parts_needed(const struct config *config)
{
	unsigned int parts = 0;

	if (config->policy && config->policy->plan)
		parts = config->policy->needs | config->map.needs |
			(config->verbose ? PART_PLACES : 0);

	/* A name may be that of a VLAN, or of a pod's interface. */
	for (size_t i = 0; i < config->overrides.count; i++)
		if (config->overrides.items[i].name.len ||
		    config->overrides.items[i].subnet.family)
			parts |= PART_NETWORKS;
	return parts;
}

int config_parse(struct config *config, enum config_user user,
		 struct reports *reports)
{
	char *const *values = config->settings.values;
	int ret;

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (!parse_plain(setting, values[setting], config))
			report_add(reports, REPORT_BAD_SETTING,
				   plain_settings[setting].remedy,
				   "%s \"%.80s\" is ignored",
				   setting_names[setting].variable,
				   values[setting]);
	parse_policy(config, user, reports);

	ret = overrides_parse(&config->overrides, &config->settings, reports);
	if (!ret && config->policy && config->policy->needs_map)
		ret = parse_map(config, reports);
	if (ret == -FI_EINVAL) {
		config->policy = NULL;
		ret = 0;
	}
	config->needs = parts_needed(config);
	return ret;
}

void config_free(struct config *config)
{
	map_free(&config->map);
	free(config->overrides.items);
	settings_free(&config->settings);
	*config = (struct config){0};
}
