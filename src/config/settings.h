/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings as text, and the files that they name. */
#ifndef NICAFF_CONFIG_SETTINGS_H
#define NICAFF_CONFIG_SETTINGS_H

#include "base/file.h"

#define MAP_MAX_MIB 1
#define TOPOLOGY_MAX_MIB 16

enum setting {
	SETTING_POLICY,
	SETTING_DEVICE,
	SETTING_CONFIG,
	SETTING_LIMIT,
	SETTING_EXCLUDE,
	SETTING_NETWORK,
	SETTING_TOPOLOGY,
	SETTING_TREE,
	SETTING_SPEED,
	SETTING_VERBOSE,
	SETTING_COUNT,
};

struct setting_name {
	const char *variable; /* verbs'; see setting_variable() */
	const char *param;    /* libfabric makes the variable of it */
	const char *help;
};

extern const struct setting_name setting_names[SETTING_COUNT];

struct setting_variable {
	char text[48];
};

/* Here and below, a NULL provider means verbs. */
struct setting_variable setting_variable(const char *provider,
					 enum setting setting);

/* Messages name verbs' variables.  This makes them another provider's. */
void settings_rename_in(char *text, const char *provider);

/* It is read once and kept, since it may be a pipe. */
struct setting_file {
	struct file_text text;
	int error; /* from file_read() */
	char path[];
};

enum setting_origin {
	SETTING_UNREAD,
	SETTING_LOOKED_UP,
	SETTING_GIVEN,
};

struct settings {
	/* Both names are constants. */
	const char *provider;	/* whose NICs are meant */
	const char *owner;	/* whose variables were looked up */
	bool provider_is_named; /* rather than found from the machine */

	char *values[SETTING_COUNT]; /* trimmed; NULL if unset or empty */
	enum setting_origin origins[SETTING_COUNT];
	struct setting_file *map, *topology; /* NULL until they are read */
};

typedef const char *setting_lookup(const char *provider, enum setting setting);

/* A lookup for where libfabric cannot be asked. */
const char *setting_from_environment(const char *provider,
				     enum setting setting);

/* The functions below that return int give 0 or a resource error. */

/* The value overrules any lookup, and a file that it names is read anew. */
int settings_give(struct settings *settings, enum setting setting,
		  const char *value);

/* Looks up each setting that is unread. */
int settings_look_up(struct settings *settings, setting_lookup *lookup);

/* Makes the next settings_look_up() ask again. */
void settings_forget_lookups(struct settings *settings);

/* Reads the file of SETTING_CONFIG or SETTING_TOPOLOGY, if it is not kept. */
int settings_read_file(struct settings *settings, enum setting setting);

/* The caller frees the copy even on failure. */
int settings_copy(struct settings *copy, const struct settings *settings);
void settings_free(struct settings *settings);

#endif
