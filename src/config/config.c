/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "config/config.h"

const char *const policy_names[POLICY_INVALID] = {
	[POLICY_NONE] = "none",
	[POLICY_MANUAL] = "manual",
	[POLICY_AUTO] = "auto",
	[POLICY_OFF] = "off",
};

enum policy policy_parse(const char *text)
{
	struct span name = span_trim(span_of(text));
	enum policy policy = POLICY_NONE;

	while (name.len && policy < POLICY_INVALID &&
	       !span_is(name, policy_names[policy]))
		policy++;
	return policy;
}

bool policy_ranks_nics(enum policy policy)
{
	return policy == POLICY_MANUAL || policy == POLICY_AUTO;
}

int policy_look_up(const char *provider, setting_lookup *lookup,
		   enum policy *policy)
{
	struct settings settings = {.provider = provider};
	int ret = settings_look_up_one(&settings, SETTING_POLICY, lookup);

	*policy = policy_parse(settings.values[SETTING_POLICY]);
	if (!ret)
		ret = settings.values[SETTING_POLICY] != NULL;
	settings_free(&settings);
	return ret;
}

static bool parse_limit(struct span text, struct config *config)
{
	int number;

	if (span_is(text, "own"))
		config->limit = LIMIT_ASSIGNED;
	else if (span_to_int(text, &number))
		config->limit = (size_t) number;
	else
		return false;
	config->has_limit = true;
	return true;
}

static bool parse_rails(struct span text, struct config *config)
{
	if (span_is(text, "connected"))
		config->rails = RAILS_SET_CONNECTED;
	else if (span_is(text, "isolated"))
		config->rails = RAILS_SET_ISOLATED;
	else
		return false;
	return true;
}

static bool parse_tree(struct span text, struct config *config)
{
	if (span_is(text, "hwloc"))
		config->tree = TREE_HWLOC;
	else if (span_is(text, "sysfs"))
		config->tree = TREE_SYSFS;
	else
		return false;
	return true;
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
	[SETTING_RAILS] = {parse_rails, "give connected or isolated"},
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

static enum policy policy_for(const struct settings *settings,
			      enum config_user user)
{
	enum policy policy = policy_parse(settings->values[SETTING_POLICY]);

	if (user == CONFIG_FOR_QUESTIONS &&
	    (policy == POLICY_NONE || policy == POLICY_OFF))
		return POLICY_AUTO;
	return policy;
}

int config_read_files(struct settings *settings, enum config_user user)
{
	enum policy policy = policy_for(settings, user);
	struct config config = {0};
	int ret = 0;

	parse_plain(SETTING_VERBOSE, settings->values[SETTING_VERBOSE],
		    &config);
	if (policy == POLICY_MANUAL)
		ret = settings_read_file(settings, SETTING_CONFIG);
	if (!ret && (user == CONFIG_FOR_QUESTIONS || config.verbose ||
		     policy == POLICY_AUTO))
		ret = settings_read_file(settings, SETTING_TOPOLOGY);
	return ret;
}

/* Returns 0, -FI_ENOMEM, or -FI_EINVAL after a report. */
static int parse_map(struct config *config, struct reports *reports)
{
	const struct settings *settings = &config->settings;
	struct sentence source = setting_source(settings, SETTING_CONFIG);
	enum report_id id = setting_report_id(settings, SETTING_CONFIG);
	struct kept_file *file = settings->map;
	int ret;

	if (!file) {
		report_add(reports, setting_report_id(settings, SETTING_POLICY),
			   sentence("set %s to its file", source.text).text,
			   "the manual policy needs a map");
		return -FI_EINVAL;
	}
	if (file->error) {
		report_add(reports, id, sentence("check %s", source.text).text,
			   "cannot read map %s: %s", file->path,
			   file_error(file->error, MAP_MAX_MIB).text);
		return -FI_EINVAL;
	}

	config->map.path = file->path;
	ret = map_parse(&config->map, &file->text);
	if (ret == -FI_EINVAL)
		report_add(reports, id, "save it as plain UTF-8",
			   "map %s is not text", file->path);
	return ret;
}

static void check_topology(const struct settings *settings,
			   struct reports *reports)
{
	const struct kept_file *file = settings->topology;

	if (file && file->error)
		report_add(
			reports, setting_report_id(settings, SETTING_TOPOLOGY),
			sentence(
				"check %s",
				setting_source(settings, SETTING_TOPOLOGY).text)
				.text,
			"topology file %s is ignored: %s", file->path,
			file_error(file->error, TOPOLOGY_MAX_MIB).text);
}

static void report_unused(const struct settings *settings, enum setting setting,
			  const char *policies, struct reports *reports)
{
	report_add(reports, setting_report_id(settings, setting),
		   sentence("set %s to %s",
			    setting_variable(settings->provider, SETTING_POLICY)
				    .text,
			    policies)
			   .text,
		   "%s needs a policy", setting_source(settings, setting).text);
}

void config_check_unused(const struct config *config, struct reports *reports)
{
	const struct settings *settings = &config->settings;

	if (settings->values[SETTING_POLICY])
		return;
	if (config->limit)
		report_unused(settings, SETTING_LIMIT, "auto or manual",
			      reports);
	if (settings->values[SETTING_CONFIG] &&
	    settings->values[SETTING_DEVICE])
		report_unused(settings, SETTING_CONFIG, "manual", reports);
}

static void parse_policy(struct config *config, enum config_user user,
			 struct reports *reports)
{
	const struct settings *settings = &config->settings;
	enum report_id id = setting_report_id(settings, SETTING_POLICY);

	config->policy = policy_for(settings, user);
	config->target_text = settings->values[SETTING_DEVICE];
	if (!config->target_text && user == CONFIG_FOR_QUESTIONS)
		config->target_text = "gpu:rank";
	target_parse(span_of(config->target_text), &config->target);

	if (config->policy == POLICY_INVALID) {
		report_add(reports, id, "use one of those",
			   "%s: unknown policy \"%.80s\", which is "
			   "not " POLICY_NAMES,
			   setting_source(settings, SETTING_POLICY).text,
			   settings->values[SETTING_POLICY]);
	} else if (policy_ranks_nics(config->policy) && !config->target_text) {
		report_add(reports, id,
			   sentence("set %s to " TARGET_FORMS,
				    setting_variable(settings->provider,
						     SETTING_DEVICE)
					    .text)
				   .text,
			   "the %s policy needs a device",
			   policy_names[config->policy]);
		config->policy = POLICY_INVALID;
	} else if (user == CONFIG_FOR_PLUGIN) {
		config_check_unused(config, reports);
	}
}

static unsigned int parts_needed(const struct config *config)
{
	unsigned int parts = 0;

	if (config->policy == POLICY_AUTO)
		parts = PART_NETWORKS | PART_PLACES | PART_DATA_DIRECT;
	else if (config->policy == POLICY_MANUAL)
		parts = PART_DEVICES | PART_NETWORKS | config->map.needs |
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
	const struct settings *settings = &config->settings;
	struct site_value site[SETTING_COUNT];
	int ret;

	if (settings->site)
		site_parse(settings->site, settings->provider, site, reports);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (!parse_plain(setting, settings->values[setting], config))
			report_add(reports,
				   setting_report_id(settings, setting),
				   plain_settings[setting].remedy,
				   "%s \"%.80s\" is ignored",
				   setting_source(settings, setting).text,
				   settings->values[setting]);
	parse_policy(config, user, reports);
	check_topology(settings, reports);

	ret = overrides_parse(&config->overrides, settings, reports);
	if (!ret && config->policy == POLICY_MANUAL)
		ret = parse_map(config, reports);
	if (ret == -FI_EINVAL) {
		config->policy = POLICY_INVALID;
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
