/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/span.h"
#include "settings.h"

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
			   "Keep only this many of the best NICs; 1 makes MPI "
			   "libraries follow the choice (default: 0, keep "
			   "all)"},
	[SETTING_EXCLUDE] = {"FI_VERBS_NIC_AFFINITY_EXCLUDE",
			     "nic_affinity_exclude",
			     "NICs, separated by commas, that are never "
			     "assigned and rank last"},
	[SETTING_TOPOLOGY] = {"FI_VERBS_NIC_AFFINITY_TOPOLOGY",
			      "nic_affinity_topology",
			      "An NCCL or hwloc XML file that says where the "
			      "devices of a virtual machine are (default: "
			      "NCCL_TOPO_FILE)"},
	[SETTING_SPEED] = {"FI_VERBS_NIC_SPEED", "nic_speed",
			   "The link speed to report, in Gb/s, for every NIC "
			   "(800) or for some (mlx5_bond_0=800,mlx5_1=200)"},
};

int settings_set(struct settings *settings, enum setting setting,
		 const char *value)
{
	struct span text = span_trim(span_of(value));
	char *copy = NULL;

	if (!text.len && setting == SETTING_TOPOLOGY)
		text = span_trim(span_of(getenv("NCCL_TOPO_FILE")));
	if (text.len) {
		copy = strndup(text.text, text.len);
		if (!copy)
			return -FI_ENOMEM;
	}
	free(settings->values[setting]);
	settings->values[setting] = copy;
	settings->decided[setting] = true;
	return 0;
}

int settings_complete(struct settings *settings,
		      const char *(*lookup)(enum setting setting))
{
	int ret = 0;

	for (enum setting setting = 0; !ret && setting < SETTING_COUNT;
	     setting++)
		if (!settings->decided[setting])
			ret = settings_set(settings, setting, lookup(setting));
	return ret;
}

void settings_free(struct settings *settings)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		free(settings->values[setting]);
	*settings = (struct settings){0};
}

const char *setting_from_environment(enum setting setting)
{
	return getenv(setting_names[setting].variable);
}
