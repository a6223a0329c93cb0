/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings as text, each with its origin, and the files that they name. */
#ifndef NICAFF_CONFIG_SETTINGS_H
#define NICAFF_CONFIG_SETTINGS_H

#include "config/site.h"

#define MAP_MAX_MIB 1
#define TOPOLOGY_MAX_MIB 16

/* Of two origins, the later one wins. */
enum setting_origin {
	ORIGIN_UNREAD,
	ORIGIN_DEFAULT,
	ORIGIN_NCCL, /* its topology file */
	ORIGIN_SITE_FILE,
	ORIGIN_LIBFABRIC_CONF,
	ORIGIN_ENVIRONMENT,
	ORIGIN_GIVEN, /* by an option, or by a call of the library */
};

struct settings {
	const char *provider; /* whose variables count; NULL means verbs */

	char *values[SETTING_COUNT]; /* trimmed; NULL if unset or empty */
	enum setting_origin origins[SETTING_COUNT];
	const char *options[SETTING_COUNT]; /* that gave it, as in "exclude" */
	unsigned int site_lines[SETTING_COUNT];

	/* NULL until they are read. */
	struct kept_file *site, *map, *topology;
};

/* Asks the environment and perhaps libfabric.conf.  NULL if it is unset. */
typedef const char *setting_lookup(const char *provider, enum setting setting);

/* A lookup for where libfabric cannot be asked. */
const char *setting_from_environment(const char *provider,
				     enum setting setting);

/* What the user wrote to set it: the option, the file's line or the variable.
 */
struct sentence setting_source(const struct settings *settings,
			       enum setting setting);

/* The id for a report of its value. */
enum report_id setting_report_id(const struct settings *settings,
				 enum setting setting);

/* The functions below that return int give 0 or a resource error. */

/* The value overrules any lookup, and a file that it names is read anew. */
int settings_give(struct settings *settings, enum setting setting,
		  const char *value);

/* The same for an option, whose name must outlive the settings. */
int settings_give_option(struct settings *settings, enum setting setting,
			 const char *value, const char *option);

/* Finds each setting that is unread: by the lookup, else in the site file. */
int settings_look_up(struct settings *settings, setting_lookup *lookup);

/* The same for one setting. */
int settings_look_up_one(struct settings *settings, enum setting setting,
			 setting_lookup *lookup);

/* Makes the next settings_look_up() ask again. */
void settings_forget_lookups(struct settings *settings);

/* Reads the file of SETTING_CONFIG or SETTING_TOPOLOGY, if it is not kept. */
int settings_read_file(struct settings *settings, enum setting setting);

/* The caller frees the copy even on failure. */
int settings_copy(struct settings *copy, const struct settings *settings);
void settings_free(struct settings *settings);

#endif
