/* SPDX-License-Identifier: BSD-2-Clause */
/* What check starts with: the versions, and each setting with its origin. */
#include "config.h"

#include "check/check.h"
#include "common/libfabric.h"
#include "common/table.h"

static struct sentence origin_text(const struct settings *settings,
				   enum setting setting)
{
	switch (settings->origins[setting]) {
	case ORIGIN_SITE_FILE:
		return sentence("%.200s:%u", settings->site->path,
				settings->site_lines[setting]);
	case ORIGIN_LIBFABRIC_CONF:
		return sentence("libfabric.conf");
	case ORIGIN_ENVIRONMENT:
		return sentence("environment");
	case ORIGIN_NCCL:
	case ORIGIN_GIVEN:
		return setting_source(settings, setting);
	default:
		return sentence("default");
	}
}

json_t *in_force_add(json_t *in_force, const char *list, const char *variable,
		     const char *value, const char *origin)
{
	json_t *entry = json_pack("{s:s, s:o?, s:o}", "variable", variable,
				  "value", value ? json_of_name(value) : NULL,
				  "origin", json_of_name(origin));

	json_append(json_object_get(in_force, list), entry);
	return entry;
}

json_t *in_force_new(const struct audit *audit)
{
	const struct settings *settings = audit->settings;
	const struct libfabric *libfabric = libfabric_open();
	uint32_t version = libfabric ? libfabric->fi_version() : 0;
	struct sentence version_text =
		sentence("%u.%u", FI_MAJOR(version), FI_MINOR(version));
	json_t *in_force = json_pack(
		"{s:s, s:s?, s:s, s:o, s:[], s:[]}", "nicaff", VERSION,
		"libfabric", libfabric ? version_text.text : NULL, "provider",
		settings->provider, "plugin_attached",
		!libfabric || audit->invocation->capture ?
			json_null() :
			json_boolean(libfabric_has_plugin(settings->provider)),
		"settings", "stacks");

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		in_force_add(in_force, "settings",
			     variable_of(audit, setting).text,
			     settings->values[setting],
			     origin_text(settings, setting).text);
	return in_force;
}

static void print_settings(const json_t *list)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry)
		if (*json_text(entry, "value"))
			print_wrapped(
				stdout, 4, "  %s=%s (%s)",
				json_text(entry, "variable"),
				printable(json_text(entry, "value")).text,
				printable(json_text(entry, "origin")).text);
}

void in_force_print(const json_t *in_force)
{
	const json_t *attached = json_object_get(in_force, "plugin_attached");
	const json_t *runtime = json_object_get(in_force, "runtime");
	const char *libfabric = json_text(in_force, "libfabric");

	printf("nicaff %s, %s%s", json_text(in_force, "nicaff"),
	       *libfabric ? "libfabric " : "no libfabric", libfabric);
	if (!json_is_null(attached))
		printf(", plugin %sattached to %s",
		       json_is_true(attached) ? "" : "not ",
		       json_text(in_force, "provider"));
	putchar('\n');
	print_settings(json_object_get(in_force, "settings"));
	print_settings(json_object_get(in_force, "stacks"));
	if (json_is_true(json_object_get(runtime, "agrees")))
		printf("%s numbers the GPUs as nicaff does (%zu visible)\n",
		       json_text(runtime, "name"),
		       json_array_size(json_object_get(runtime, "gpus")));
}
