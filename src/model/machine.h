/* SPDX-License-Identifier: BSD-2-Clause */
/* The machine as plain data.  Once it is built, it is only read. */
#ifndef NICAFF_MODEL_MACHINE_H
#define NICAFF_MODEL_MACHINE_H

#include "base/cpuset.h"
#include "model/kind.h"
#include "model/rails.h"

#define UNKNOWN (-1)

#define GPU_UUID_SIZE 48
#define PLACE_MAX_DEPTH 32

struct place {
	int numa;
	int package;
	size_t depth; /* 0 if the PCI tree is unknown here */
	pci_addr_t path[PLACE_MAX_DEPTH]; /* the root, then each bridge */
};

/* A PCI function. */
struct device {
	pci_addr_t addr;
	bool is_data_direct; /* the DMA function of some ConnectX */
	bool located;	     /* only those that a plan needs are */
	struct place place;
	struct place live; /* what place was before a topology file moved it */
};

/* A machine with several vendors' GPUs is numbered for the first of these. */
enum gpu_vendor {
	GPU_NVIDIA,
	GPU_AMD,
	GPU_HABANA,
	GPU_INTEL,
	GPU_VENDOR_COUNT,
};

struct gpu {
	pci_addr_t addr;
	enum gpu_vendor vendor;
	bool inaccessible; /* this process may not open it */
	uint32_t model;	   /* see PCI_MODEL(); 0 if unknown */
	struct pcie_link link, max_link;
	struct uplink uplink;
	char uuid[GPU_UUID_SIZE];
};

struct numa_node {
	int id;
	int package;
	struct cpuset cpus;
};

/* The NICs are always read; these are read only if something needs them. */
enum part {
	PART_DEVICES = 1 << 0,	 /* PCI functions, GPUs, the process */
	PART_NUMBERING = 1 << 1, /* with the GPUs' UUIDs, and which are ours */
	PART_NETWORKS = 1 << 2,	 /* addresses and routes */
	PART_PLACES = 1 << 3,	 /* with the NICs' PCIe links and models */
	PART_DATA_DIRECT = 1 << 4, /* only together with the places */
	PART_EVERY_PLACE = 1 << 5, /* likewise; not only the GPUs' and NICs' */
};

enum tree_source {
	TREE_DEFAULT, /* hwloc, unless the process has had a second thread */
	TREE_HWLOC,
	TREE_SYSFS,
};

struct machine {
	unsigned int parts;
	const char *provider; /* whose NICs these are; NULL means verbs */
	struct nic *nics;     /* in strcmp() order */
	size_t nic_count;
	struct device *devices; /* in address order */
	size_t device_count;
	struct gpu *gpus; /* in address order */
	size_t gpu_count;
	struct numa_node *numas;
	size_t numa_count;
	struct rails rails;
	bool placed_by_file;
	bool prefixes_numbered; /* the GID prefixes are a capture's stand-ins */
	uint64_t override_mbps; /* for a NIC that sysfs does not show */
};

extern const char *const gpu_vendor_names[GPU_VENDOR_COUNT];

void machine_free(struct machine *machine);

/* Puts the arrays in the order that the lookups rely on. */
void machine_sort(struct machine *machine);

/* For qsort(), of PCI addresses or of the devices or GPUs that start with one.
 */
int machine_compare_addrs(const void *a, const void *b);

/* Like strchr(), the lookups leave const to the caller.  NULL if absent. */
struct nic *machine_nic(const struct machine *machine, const char *name);
struct device *machine_device(const struct machine *machine, pci_addr_t addr);
struct gpu *machine_gpu(const struct machine *machine, pci_addr_t addr);

/*
 * Walks the NICs that a user may mean by a name: an RDMA name with or without
 * ":PORT", an interface or a PCI address.  Start with after NULL.
 */
struct nic *machine_match_nic(const struct machine *machine, struct span name,
			      const struct nic *after);

/* The port in a name that matches the NIC, or UNKNOWN. */
int nic_port_in_name(const struct nic *nic, struct span name);

/* Never NULL: an unknown device is in an unknown place. */
const struct place *machine_place(const struct machine *machine,
				  pci_addr_t addr);
const struct numa_node *machine_numa(const struct machine *machine, int id);
int machine_package_of(const struct machine *machine, int numa);

bool machine_has_usable_nic(const struct machine *machine);

/* Whether a container or the provider keeps a working NIC from this process. */
bool machine_has_hidden_nic(const struct machine *machine);

#endif
