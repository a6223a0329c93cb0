/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings, parsed once. */
#ifndef NICAFF_CONFIG_CONFIG_H
#define NICAFF_CONFIG_CONFIG_H

#include "config/map.h"
#include "config/overrides.h"

/* Stands for as many NICs as are the target's own. */
#define LIMIT_ASSIGNED SIZE_MAX

enum tree_source {
	TREE_HWLOC,
	TREE_SYSFS,
};

/* The plugin does what is set.  One who asks for an order always gets one. */
enum config_user {
	CONFIG_FOR_PLUGIN,
	CONFIG_FOR_QUESTIONS, /* auto for none, and gpu:rank for no device */
};

struct policy;

struct config {
	struct settings settings;
	const struct policy
		*policy;    /* NULL if it is unknown or lacks its map */
	const char *target; /* as text; NULL if there is none */
	size_t limit;	    /* 0 for all */
	enum tree_source tree;
	bool verbose;
	struct overrides overrides;
	struct map map;
	unsigned int needs; /* parts of the machine, but for the target's */
};

/* Reads the files that the settings call for.  Returns as settings.h says. */
int config_read_files(struct settings *settings, enum config_user user);

/*
 * Fills in the rest from config->settings.  A bad value is reported and left at
 * its default.  Returns 0 or -FI_ENOMEM.
 */
int config_parse(struct config *config, enum config_user user,
		 struct reports *reports);
void config_free(struct config *config);

/* Reports a limit that the plugin will not apply. */
void config_check_limit(const struct config *config, struct reports *reports);

/* What to give instead of a bad value, or NULL if it will do. */
const char *config_remedy(enum setting setting, const char *value);

#endif
