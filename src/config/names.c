/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "config/names.h"

const struct setting_name setting_names[SETTING_COUNT] = {
	[SETTING_POLICY] = {"NIC_AFFINITY_POLICY", "nic_affinity_policy",
			    "How nicaff orders the NICs: none, manual (by a "
			    "map file) or auto (the nearest first); off keeps "
			    "it from attaching (default: none)"},
	[SETTING_DEVICE] = {"AFFINITY_DEVICE", "affinity_device",
			    "What the first NIC should be near: a PCI "
			    "address, gpu:N, gpu:rank, GPU-UUID or cpu"},
	[SETTING_CONFIG] = {"NIC_AFFINITY_CONFIG", "nic_affinity_config",
			    "The manual policy's map file, with a device and "
			    "its NICs on each line"},
	[SETTING_LIMIT] = {"NIC_AFFINITY_LIMIT", "nic_affinity_limit",
			   "Keep only this many of the best NICs, or with own "
			   "the target's own; 0 keeps all (default: one for "
			   "MPI, and all for other callers)"},
	[SETTING_EXCLUDE] = {"NIC_AFFINITY_EXCLUDE", "nic_affinity_exclude",
			     "NICs, separated by commas, that are never "
			     "assigned and rank last"},
	[SETTING_NETWORK] = {"NIC_AFFINITY_NETWORK", "nic_affinity_network",
			     "The job's network: infiniband, ethernet, or IP "
			     "subnets and NICs separated by commas (default: "
			     "that of the NICs nearest to the GPUs)"},
	[SETTING_RAILS] = {"NIC_AFFINITY_RAILS", "nic_affinity_rails",
			   "Whether one NIC of the job's network reaches "
			   "another: connected, or isolated to give every rank "
			   "the same list (default: ask the kernel)"},
	[SETTING_TOPOLOGY] = {"NIC_AFFINITY_TOPOLOGY", "nic_affinity_topology",
			      "An NCCL or hwloc XML file that says where the "
			      "devices of a virtual machine are (default: "
			      "NCCL_TOPO_FILE)"},
	[SETTING_TREE] = {"NIC_AFFINITY_TREE", "nic_affinity_tree",
			  "Where the PCI tree comes from: hwloc, or sysfs, "
			  "which costs less (default: hwloc, but sysfs in a "
			  "process with threads)"},
	[SETTING_SPEED] = {"NIC_SPEED", "nic_speed",
			   "The link speed to report, in Gb/s, for every NIC "
			   "(800) or for some (mlx5_bond_0=800,mlx5_1=200)"},
	[SETTING_VERBOSE] = {"NIC_AFFINITY_VERBOSE", "nic_affinity_verbose",
			     "With 1, each rank names its GPU and its NICs on "
			     "standard error (default: 0)"},
};

struct setting_variable setting_variable(const char *provider,
					 enum setting setting)
{
	struct setting_variable variable;

	stpcpy(stpcpy(variable.text, nic_kind_find(provider)->prefix),
	       setting_names[setting].suffix);
	return variable;
}

const struct nic_kind *setting_of_variable(struct span variable,
					   enum setting *setting)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++) {
		struct span suffix = variable;

		if (!span_skip(&suffix, nic_kinds[i].prefix))
			continue;
		for (*setting = 0; *setting < SETTING_COUNT; ++*setting)
			if (span_is(suffix, setting_names[*setting].suffix))
				return &nic_kinds[i];
	}
	return NULL;
}
