/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings, as text. */
#ifndef NICAFF_SETTINGS_H
#define NICAFF_SETTINGS_H

#include <stdbool.h>

enum setting {
	SETTING_POLICY,
	SETTING_DEVICE,
	SETTING_CONFIG,
	SETTING_LIMIT,
	SETTING_EXCLUDE,
	SETTING_TOPOLOGY,
	SETTING_SPEED,
	SETTING_COUNT,
};

struct setting_name {
	const char *variable;
	const char *param; /* libfabric makes the variable of it */
	const char *help;
};

extern const struct setting_name setting_names[SETTING_COUNT];

struct settings {
	char *values[SETTING_COUNT]; /* trimmed; NULL if unset or empty */
	bool decided[SETTING_COUNT];
};

/* Both return 0 or -FI_ENOMEM. */
int settings_set(struct settings *settings, enum setting setting,
		 const char *value);

/* Asks lookup for each setting that is not yet decided. */
int settings_complete(struct settings *settings,
		      const char *(*lookup)(enum setting setting));
void settings_free(struct settings *settings);

/* A lookup for where libfabric cannot be asked. */
const char *setting_from_environment(enum setting setting);

#endif
