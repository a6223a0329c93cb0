/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <string.h>

#include "base/array.h"
#include "base/span.h"
#include "config/settings.h"
#include "config/nccl_conf.h"

const struct setting_name setting_names[SETTING_COUNT] = {
	[SETTING_POLICY] = {"FI_VERBS_NIC_AFFINITY_POLICY",
			    "nic_affinity_policy",
			    "How nicaff orders the NICs: none, manual (by a "
			    "map file) or auto (the nearest first); off keeps "
			    "it from attaching (default: none)"},
	[SETTING_DEVICE] = {"FI_VERBS_AFFINITY_DEVICE", "affinity_device",
			    "What the first NIC should be near: a PCI "
			    "address, gpu:N, gpu:rank, GPU-UUID or cpu"},
	[SETTING_CONFIG] = {"FI_VERBS_NIC_AFFINITY_CONFIG",
			    "nic_affinity_config",
			    "The manual policy's map file, with a device and "
			    "its NICs on each line"},
	[SETTING_LIMIT] = {"FI_VERBS_NIC_AFFINITY_LIMIT", "nic_affinity_limit",
			   "Keep only this many of the best NICs, or with own "
			   "the target's own; 1 makes MPI libraries follow the "
			   "choice (default: 0, keep all)"},
	[SETTING_EXCLUDE] = {"FI_VERBS_NIC_AFFINITY_EXCLUDE",
			     "nic_affinity_exclude",
			     "NICs, separated by commas, that are never "
			     "assigned and rank last"},
	[SETTING_NETWORK] = {"FI_VERBS_NIC_AFFINITY_NETWORK",
			     "nic_affinity_network",
			     "The job's network: infiniband, ethernet, or IP "
			     "subnets and NICs separated by commas (default: "
			     "that of the NICs nearest to the GPUs)"},
	[SETTING_TOPOLOGY] = {"FI_VERBS_NIC_AFFINITY_TOPOLOGY",
			      "nic_affinity_topology",
			      "An NCCL or hwloc XML file that says where the "
			      "devices of a virtual machine are (default: "
			      "NCCL_TOPO_FILE)"},
	[SETTING_TREE] = {"FI_VERBS_NIC_AFFINITY_TREE", "nic_affinity_tree",
			  "Where the PCI tree comes from: hwloc, or sysfs, "
			  "which costs less (default: hwloc)"},
	[SETTING_SPEED] = {"FI_VERBS_NIC_SPEED", "nic_speed",
			   "The link speed to report, in Gb/s, for every NIC "
			   "(800) or for some (mlx5_bond_0=800,mlx5_1=200)"},
	[SETTING_VERBOSE] = {"FI_VERBS_NIC_AFFINITY_VERBOSE",
			     "nic_affinity_verbose",
			     "With 1, each rank names its GPU and its NICs on "
			     "standard error (default: 0)"},
};

/* No provider's name is longer than that of verbs, so the text only shrinks. */
void settings_rename_in(char *text, const char *provider)
{
	size_t len = provider ? strlen(provider) : 0;

	while (len && len <= strlen("VERBS") &&
	       (text = strstr(text, "FI_VERBS_"))) {
		char *rest = text + strlen("FI_VERBS");

		text += strlen("FI_");
		for (size_t i = 0; i < len; i++)
			*text++ = (char) (provider[i] >= 'a' ?
						  provider[i] - 'a' + 'A' :
						  provider[i]);
		memmove(text, rest, strlen(rest) + 1);
	}
}

struct setting_variable setting_variable(const char *provider,
					 enum setting setting)
{
	struct setting_variable variable;

	span_copy(span_of(setting_names[setting].variable), variable.text,
		  sizeof(variable.text));
	settings_rename_in(variable.text, provider);
	return variable;
}

const char *setting_from_environment(const char *provider, enum setting setting)
{
	return secure_getenv(setting_variable(provider, setting).text);
}

static struct setting_file **file_of(struct settings *settings,
				     enum setting setting)
{
	if (setting == SETTING_CONFIG)
		return &settings->map;
	return setting == SETTING_TOPOLOGY ? &settings->topology : NULL;
}

static struct setting_file *new_file(const char *path)
{
	size_t size = strlen(path) + 1;
	struct setting_file *file = calloc(1, sizeof(*file) + size);

	if (file)
		memcpy(file->path, path, size);
	return file;
}

/* Here and in set(), freeing comes last: another thread may fork meanwhile. */
static void replace_file(struct setting_file **file, struct setting_file *with)
{
	struct setting_file *old = *file;

	*file = with;
	if (old)
		free(old->text.data);
	free(old);
}

static int set(struct settings *settings, enum setting setting,
	       const char *value, enum setting_origin origin)
{
	struct span text = span_trim(span_of(value));
	char *copy = NULL, *old = settings->values[setting];
	struct nccl_value in_file;

	if (!text.len && setting == SETTING_TOPOLOGY) {
		int ret = 0;

		/* HOME: getpwuid() may load libraries and ask a server. */
		value = secure_getenv("NCCL_TOPO_FILE");
		if (!value)
			ret = nccl_conf_read("NCCL_TOPO_FILE",
					     secure_getenv("HOME"), &in_file);
		if (ret)
			return ret;
		text = span_trim(span_of(value ? value : in_file.text));
	}
	if (text.len) {
		copy = strndup(text.text, text.len);
		if (!copy)
			return -ENOMEM;
	}
	settings->values[setting] = copy;
	settings->origins[setting] = origin;
	free(old);
	return 0;
}

int settings_give(struct settings *settings, enum setting setting,
		  const char *value)
{
	if (file_of(settings, setting))
		replace_file(file_of(settings, setting), NULL);
	return set(settings, setting, value, SETTING_GIVEN);
}

static bool any_is_set(const char *provider, setting_lookup *lookup)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (span_trim(span_of(lookup(provider, setting))).len)
			return true;
	return false;
}

/* A script that knows of no other provider sets verbs' variables for any. */
static const char *find_owner(const struct settings *settings,
			      setting_lookup *lookup)
{
	if (settings->provider_is_named ||
	    any_is_set(settings->provider, lookup) ||
	    !any_is_set("verbs", lookup))
		return settings->provider;
	return "verbs";
}

int settings_look_up(struct settings *settings, setting_lookup *lookup)
{
	int ret = 0;

	if (!settings->owner)
		settings->owner = find_owner(settings, lookup);

	for (enum setting setting = 0; !ret && setting < SETTING_COUNT;
	     setting++)
		if (settings->origins[setting] == SETTING_UNREAD)
			ret = set(settings, setting,
				  lookup(settings->owner, setting),
				  SETTING_LOOKED_UP);
	return ret;
}

void settings_forget_lookups(struct settings *settings)
{
	settings->owner = NULL;
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (settings->origins[setting] == SETTING_LOOKED_UP)
			settings->origins[setting] = SETTING_UNREAD;
}

int settings_read_file(struct settings *settings, enum setting setting)
{
	struct setting_file **kept = file_of(settings, setting), *file;
	const char *path = settings->values[setting];
	int error;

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
	error = file_read(path,
			  setting == SETTING_CONFIG ? MAP_MAX_MIB :
						      TOPOLOGY_MAX_MIB,
			  &file->text);
	if (is_resource_error(error)) {
		free(file);
		return error;
	}
	file->error = error;
	replace_file(kept, file);
	return 0;
}

static bool copy_file(struct setting_file **copy,
		      const struct setting_file *file)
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
	*copy = (struct settings){.provider = settings->provider,
				  .owner = settings->owner,
				  .provider_is_named =
					  settings->provider_is_named};
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *value = settings->values[setting];

		copy->origins[setting] = settings->origins[setting];
		copy->values[setting] = value ? strdup(value) : NULL;
		if (value && !copy->values[setting])
			return -ENOMEM;
	}
	return copy_file(&copy->map, settings->map) &&
			       copy_file(&copy->topology, settings->topology) ?
		       0 :
		       -ENOMEM;
}

void settings_free(struct settings *settings)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		free(settings->values[setting]);
	replace_file(&settings->map, NULL);
	replace_file(&settings->topology, NULL);
	*settings = (struct settings){.provider = settings->provider,
				      .provider_is_named =
					      settings->provider_is_named};
}
