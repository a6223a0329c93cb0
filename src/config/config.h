/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings, parsed once. */
#ifndef NICAFF_CONFIG_CONFIG_H
#define NICAFF_CONFIG_CONFIG_H

#include "config/map.h"
#include "config/overrides.h"

enum policy {
	POLICY_NONE,
	POLICY_MANUAL,
	POLICY_AUTO,
	POLICY_OFF,
	POLICY_INVALID, /* unknown, or it lacks its device or its map */
};

#define POLICY_NAMES "none, manual, auto or off"

extern const char *const policy_names[POLICY_INVALID];

/* Stands for as many NICs as the target is assigned. */
#define LIMIT_ASSIGNED SIZE_MAX

enum rails_setting {
	RAILS_SET_TO_ASK,
	RAILS_SET_CONNECTED,
	RAILS_SET_ISOLATED,
};

/* The plugin does what is set.  One who asks for an order always gets one. */
enum config_user {
	CONFIG_FOR_PLUGIN,
	CONFIG_FOR_QUESTIONS, /* auto for none, and gpu:rank for no device */
};

struct config {
	struct settings settings;

	enum policy policy;
	const char *target_text; /* NULL if there is no target */
	struct target target;	 /* not yet resolved */
	size_t limit;		 /* 0 for all */
	bool has_limit;
	enum rails_setting rails;
	enum tree_source tree;
	bool verbose;
	struct overrides overrides;
	struct map map;

	unsigned int needs; /* parts of the machine, but for the target's */
};

/* NULL or empty text means none. */
enum policy policy_parse(const char *text);
bool policy_ranks_nics(enum policy policy);

/*
 * The policy that is set, before any other setting is read.  Returns whether
 * there is one, or a resource error.
 */
int policy_look_up(const char *provider, setting_lookup *lookup,
		   enum policy *policy);

/* Reads the files that the settings call for.  Returns as settings.h says. */
int config_read_files(struct settings *settings, enum config_user user);

/*
 * Fills in the rest from config->settings.  A bad value is reported and left at
 * its default.  Returns 0 or -FI_ENOMEM.
 */
int config_parse(struct config *config, enum config_user user,
		 struct reports *reports);
void config_free(struct config *config);

/* Reports a limit or a map that the plugin will not use, for want of a policy.
 */
void config_check_unused(const struct config *config, struct reports *reports);

/* What to give instead of a bad value, or NULL if it will do. */
const char *config_remedy(enum setting setting, const char *value);

#endif
