/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings, and what each is called. */
#ifndef NICAFF_CONFIG_NAMES_H
#define NICAFF_CONFIG_NAMES_H

#include "base/span.h"
#include "model/kind.h"

enum setting {
	SETTING_POLICY,
	SETTING_DEVICE,
	SETTING_CONFIG,
	SETTING_LIMIT,
	SETTING_EXCLUDE,
	SETTING_NETWORK,
	SETTING_RAILS,
	SETTING_TOPOLOGY,
	SETTING_TREE,
	SETTING_SPEED,
	SETTING_VERBOSE,
	SETTING_COUNT,
};

struct setting_name {
	const char *suffix; /* of its variable, after the provider's prefix */
	const char *param;  /* libfabric's name for it */
	const char *help;
};

extern const struct setting_name setting_names[SETTING_COUNT];

struct setting_variable {
	char text[48];
};

/* A NULL provider means verbs. */
struct setting_variable setting_variable(const char *provider,
					 enum setting setting);

/* Whose setting a variable is, in any letter case; NULL if it is none. */
const struct nic_kind *setting_of_variable(struct span variable,
					   enum setting *setting);

#endif
