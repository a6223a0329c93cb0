/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/commands.h"

const struct command_option setting_options[SETTING_COUNT] = {
	[SETTING_POLICY] = {"policy", "auto|manual",
			    "the nearest NIC (the default), or a map's"},
	[SETTING_DEVICE] = {"device", "TARGET",
			    "what the NIC should be near: " TARGET_FORMS},
	[SETTING_CONFIG] = {"config", "FILE",
			    "the map; implies --policy manual"},
	[SETTING_LIMIT] = {"limit", "N|own", "how many NICs a rank gets"},
	[SETTING_EXCLUDE] = {"exclude", "NIC,...", "NICs never to assign"},
	[SETTING_NETWORK] = {"network",
			     "infiniband|ethernet|SUBNET,...|NIC,...",
			     "the job's network"},
	[SETTING_RAILS] = {"rails", "connected|isolated",
			   "whether one NIC of that network reaches another"},
	[SETTING_TOPOLOGY] = {"topology", "FILE",
			      "a virtual machine's NCCL or hwloc XML file"},
	[SETTING_TREE] = {"tree", "hwloc|sysfs",
			  "where the PCI tree comes from"},
	[SETTING_SPEED] = {"speed", "GBPS,...",
			   "the NICs' speed: 800, or mlx5_0=800,mlx5_1=200"},
	[SETTING_VERBOSE] = {"verbose", NULL,
			     "name this rank's GPU and NICs on standard error"},
};

static const struct command_option provider_option = {
	"provider", "verbs|efa|cxi", "whose NICs and variables are meant"};

const struct command *command_find(const char *name)
{
	const struct command *const *each = commands;

	while (*each && strcmp(name, (*each)->name) != 0)
		each++;
	return *each;
}

const struct command_option *command_option(const struct command *command,
					    size_t index)
{
	for (const struct command_option *own = command->options;
	     own && own->name; own++)
		if (!index--)
			return own;
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if ((command->settings & 1u << setting) && !index--)
			return &setting_options[setting];
	return index ? NULL : &provider_option;
}

const struct command_option *command_find_option(const struct command *command,
						 const char *name)
{
	const struct command_option *option;

	for (size_t i = 0; (option = command_option(command, i)); i++)
		if (!strcmp(name, option->name))
			break;
	return option;
}
