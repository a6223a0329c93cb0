/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>

#include "base/array.h"
#include "config/nccl_conf.h"
#include "config/settings.h"

#define NCCL_DEFAULT_TOPOLOGY "/var/run/nvidia-topologyd/virtualTopology.xml"

const char *setting_from_environment(const char *provider, enum setting setting)
{
	return secure_getenv(setting_variable(provider, setting).text);
}

struct sentence setting_source(const struct settings *settings,
			       enum setting setting)
{
	struct setting_variable variable =
		setting_variable(settings->provider, setting);

	if (settings->options[setting])
		return sentence("--%s", settings->options[setting]);
	if (settings->origins[setting] == ORIGIN_NCCL)
		return sentence("NCCL_TOPO_FILE");
	if (settings->origins[setting] == ORIGIN_SITE_FILE)
		return sentence("%.160s:%u: %s", settings->site->path,
				settings->site_lines[setting], variable.text);
	return sentence("%s", variable.text);
}

enum report_id setting_report_id(const struct settings *settings,
				 enum setting setting)
{
	return settings->origins[setting] == ORIGIN_SITE_FILE ?
		       REPORT_BAD_SITE_SETTING :
		       REPORT_BAD_SETTING;
}

static struct kept_file **file_of(struct settings *settings,
				  enum setting setting)
{
	if (setting == SETTING_CONFIG)
		return &settings->map;
	return setting == SETTING_TOPOLOGY ? &settings->topology : NULL;
}

static struct kept_file *new_file(const char *path)
{
	size_t size = strlen(path) + 1;
	struct kept_file *file = calloc(1, sizeof(*file) + size);

	if (file)
		memcpy(file->path, path, size);
	return file;
}

/* Here and in set(), freeing comes last: another thread may fork meanwhile. */
static void replace_file(struct kept_file **file, struct kept_file *with)
{
	struct kept_file *old = *file;

	*file = with;
	if (old)
		free(old->text.data);
	free(old);
}

/* A file that could not be read is kept too, unless resources ran out. */
static int keep_file(struct kept_file **kept, struct kept_file *file)
{
	int ret = file->error;

	if (!is_resource_error(ret)) {
		replace_file(kept, file);
		return 0;
	}
	replace_file(&file, NULL);
	return ret;
}

static int set(struct settings *settings, enum setting setting,
	       struct span value, enum setting_origin origin)
{
	char *copy = NULL, *old = settings->values[setting];

	value = span_trim(value);
	if (value.len) {
		copy = strndup(value.text, value.len);
		if (!copy)
			return -ENOMEM;
	}
	settings->values[setting] = copy;
	settings->origins[setting] = origin;
	free(old);
	return 0;
}

/* Where NCCL would look. */
static int set_nccl_topology(struct settings *settings)
{
	const char *path = secure_getenv("NCCL_TOPO_FILE");
	struct nccl_value in_file;

	if (!path) {
		/* HOME: getpwuid() may load libraries and ask a server. */
		int ret = nccl_conf_read("NCCL_TOPO_FILE",
					 secure_getenv("HOME"), &in_file);

		if (ret)
			return ret;
		path = in_file.text;
		if (!*path && !access(NCCL_DEFAULT_TOPOLOGY, F_OK))
			path = NCCL_DEFAULT_TOPOLOGY;
	}
	return set(settings, SETTING_TOPOLOGY, span_of(path),
		   *path ? ORIGIN_NCCL : ORIGIN_DEFAULT);
}

int settings_give(struct settings *settings, enum setting setting,
		  const char *value)
{
	int ret;

	if (file_of(settings, setting))
		replace_file(file_of(settings, setting), NULL);
	if (setting != SETTING_TOPOLOGY || span_trim(span_of(value)).len)
		return set(settings, setting, span_of(value), ORIGIN_GIVEN);

	ret = set_nccl_topology(settings);
	if (!ret)
		settings->origins[setting] = ORIGIN_GIVEN;
	return ret;
}

int settings_give_option(struct settings *settings, enum setting setting,
			 const char *value, const char *option)
{
	settings->options[setting] = option;
	return settings_give(settings, setting, value);
}

static int read_site(struct settings *settings,
		     struct site_value values[SETTING_COUNT])
{
	const char *path = site_path();

	if (path && !settings->site) {
		struct kept_file *file = new_file(path);
		int ret;

		if (!file)
			return -ENOMEM;
		file->error = site_read(path, &file->text);
		ret = keep_file(&settings->site, file);
		if (ret)
			return ret;
	}
	if (settings->site)
		site_parse(settings->site, settings->provider, values, NULL);
	return 0;
}

/* A variable that is set but empty hides the site file's line. */
static int look_up(struct settings *settings, enum setting setting,
		   setting_lookup *lookup, struct site_value site)
{
	const char *found = lookup(settings->provider, setting);
	struct span value = found || !site.line ? span_of(found) : site.text;
	enum setting_origin origin =
		site.line ? ORIGIN_SITE_FILE : ORIGIN_DEFAULT;

	if (setting == SETTING_TOPOLOGY && !span_trim(value).len)
		return set_nccl_topology(settings);

	if (found)
		origin = found == setting_from_environment(settings->provider,
							   setting) ?
				 ORIGIN_ENVIRONMENT :
				 ORIGIN_LIBFABRIC_CONF;
	settings->site_lines[setting] = site.line;
	return set(settings, setting, value, origin);
}

static int look_up_range(struct settings *settings, enum setting first,
			 enum setting last, setting_lookup *lookup)
{
	struct site_value site[SETTING_COUNT] = {0};
	int ret = read_site(settings, site);

	for (enum setting setting = first; !ret && setting <= last; setting++)
		if (settings->origins[setting] == ORIGIN_UNREAD)
			ret = look_up(settings, setting, lookup, site[setting]);
	return ret;
}

int settings_look_up(struct settings *settings, setting_lookup *lookup)
{
	return look_up_range(settings, 0, SETTING_COUNT - 1, lookup);
}

int settings_look_up_one(struct settings *settings, enum setting setting,
			 setting_lookup *lookup)
{
	return look_up_range(settings, setting, setting, lookup);
}

void settings_forget_lookups(struct settings *settings)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (settings->origins[setting] != ORIGIN_GIVEN)
			settings->origins[setting] = ORIGIN_UNREAD;
	replace_file(&settings->site, NULL);
}

/* What we read from NCCL's pipe, NCCL would miss. */
static int read_named_file(const struct settings *settings,
			   enum setting setting, struct kept_file *file)
{
	struct stat status;

	if (settings->origins[setting] == ORIGIN_NCCL &&
	    !stat(file->path, &status) && S_ISFIFO(status.st_mode))
		return -ESPIPE;
	return file_read(file->path,
			 setting == SETTING_CONFIG ? MAP_MAX_MIB :
						     TOPOLOGY_MAX_MIB,
			 &file->text);
}

int settings_read_file(struct settings *settings, enum setting setting)
{
	struct kept_file **kept = file_of(settings, setting), *file;
	const char *path = settings->values[setting];

	/* A file that was missing may be there by now. */
	if (path && *kept && !strcmp(path, (*kept)->path) &&
	    (*kept)->error != -ENOENT)
		return 0;

	replace_file(kept, NULL);
	if (!path)
		return 0;

	file = new_file(path);
	if (!file)
		return -ENOMEM;
	file->error = read_named_file(settings, setting, file);
	return keep_file(kept, file);
}

static bool copy_file(struct kept_file **copy, const struct kept_file *file)
{
	if (!file)
		return true;

	*copy = new_file(file->path);
	if (!*copy)
		return false;
	(*copy)->error = file->error;
	(*copy)->text.len = file->text.len;
	(*copy)->text.data = array_copy(file->text.data, file->text.len, 1);
	return (*copy)->text.data;
}

int settings_copy(struct settings *copy, const struct settings *settings)
{
	bool whole = true;

	*copy = *settings;
	copy->site = copy->map = copy->topology = NULL;
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		if (settings->values[setting]) {
			copy->values[setting] =
				strdup(settings->values[setting]);
			whole &= copy->values[setting] != NULL;
		}
	}
	whole = whole && copy_file(&copy->site, settings->site) &&
		copy_file(&copy->map, settings->map) &&
		copy_file(&copy->topology, settings->topology);
	return whole ? 0 : -ENOMEM;
}

void settings_free(struct settings *settings)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		free(settings->values[setting]);
	replace_file(&settings->site, NULL);
	replace_file(&settings->map, NULL);
	replace_file(&settings->topology, NULL);
	*settings = (struct settings){.provider = settings->provider};
}
