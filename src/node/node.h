/* SPDX-License-Identifier: BSD-2-Clause */
/* The machine and the process as plain data: all that a policy may know. */
#ifndef NICAFF_NODE_NODE_H
#define NICAFF_NODE_NODE_H

#include "base/cpuset.h"
#include "base/pci.h"
#include "base/report.h"

#define UNKNOWN (-1)

#define NIC_NAME_SIZE 64    /* IB_DEVICE_NAME_MAX */
#define NETDEV_NAME_SIZE 16 /* IFNAMSIZ */
#define NIC_MAX_NETDEVS 8
#define BOND_MAX_MEMBERS 16
#define GPU_UUID_SIZE 48
#define PLACE_MAX_DEPTH 32

/* Far above any link, so a larger figure is nonsense or the wrong unit. */
#define NIC_MAX_MBPS 20000000
#define BITS_PER_MEGABIT 1000000

#define NIC_NAME_REMEDY "use a name that fi_affinity or ibv_devices shows"

struct place {
	int numa;
	int package;
	size_t depth; /* 0 if the PCI tree is unknown here */
	pci_addr_t path[PLACE_MAX_DEPTH]; /* the root, then each bridge */
};

struct device {
	pci_addr_t addr;
	bool located; /* whether place.numa and place.package were read */
	struct place place;
	struct place live; /* what place was before a topology file moved it */
};

struct bond_member {
	char name[NETDEV_NAME_SIZE];
	bool up;
};

struct bond {
	char name[NETDEV_NAME_SIZE]; /* empty if the NIC is in no bond */
	uint64_t mbps;		     /* 0 if unknown */
	bool shared; /* another RDMA device is behind one of the members */
	size_t member_count;
	struct bond_member members[BOND_MAX_MEMBERS];
};

enum link_layer {
	LINK_UNKNOWN,
	LINK_INFINIBAND,
	LINK_ETHERNET,
	LINK_LAYER_COUNT,
};

/* One RDMA device, described as verbs does by its first active port. */
struct nic {
	char name[NIC_NAME_SIZE];
	int port;
	bool up;
	bool withheld; /* in sysfs, but this process may not open it */
	enum link_layer link_layer;
	uint64_t subnet;    /* 0 if unknown */
	uint64_t rate_mbps; /* 0 if unknown */
	pci_addr_t addr;    /* may be PCI_NONE */
	pci_addr_t physfn;  /* addr, unless that is a virtual function */
	struct pcie_link link, max_link;
	size_t netdev_count;
	char netdevs[NIC_MAX_NETDEVS][NETDEV_NAME_SIZE];
	struct bond bond;

	/* From the settings. */
	uint64_t override_mbps;
	bool excluded;
};

/* A node with several vendors' GPUs is numbered for the first of these. */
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
	struct pcie_link link, max_link;
	char uuid[GPU_UUID_SIZE];
};

enum numbering_doubt {
	NUMBERING_SURE,
	NUMBERING_MIXED_MODELS, /* CUDA sorts by a speed that we cannot see */
	NUMBERING_UNREADABLE,	/* it takes a runtime to read the variable */
};

/* The GPUs as this process's runtime numbers them; tiles repeat a GPU. */
struct numbering {
	pci_addr_t *gpus;
	size_t count;
	enum numbering_doubt doubt;
};

struct numa_node {
	int id;
	int package;
	struct cpuset cpus;
};

/* The parts of a node, each read only once something needs it. */
enum node_part {
	NODE_NICS = 1 << 0,
	NODE_DEVICES = 1 << 1,	 /* PCI functions, GPUs, the process */
	NODE_NUMBERING = 1 << 2, /* and the UUIDs */
	NODE_PLACES = 1 << 3,
	NODE_HEALTH = 1 << 4, /* subnets and the links' limits */
	NODE_ALL = (1 << 5) - 1,
};

struct node {
	unsigned int parts;
	struct nic *nics; /* in strcmp() order */
	size_t nic_count;
	struct device *devices; /* in address order */
	size_t device_count;
	struct gpu *gpus; /* in address order */
	size_t gpu_count;
	struct numa_node *numas;
	size_t numa_count;
	struct numbering numbering;
	bool placed_by_file;
	uint64_t override_mbps; /* for a NIC that sysfs does not show */

	struct cpuset binding;
	int local_rank; /* UNKNOWN without a launcher */
	unsigned int pid;
};

enum speed_source {
	SPEED_OVERRIDE,
	SPEED_BOND,
	SPEED_PORT,
	SPEED_UNKNOWN,
};

/* Frees the given parts, so that they are read again. */
void node_forget(struct node *node, unsigned int parts);

/* Puts the arrays in the order that the lookups rely on. */
void node_sort(struct node *node);

const struct nic *node_nic(const struct node *node, const char *name);
struct device *node_device(const struct node *node, pci_addr_t addr);
struct gpu *node_gpu(const struct node *node, pci_addr_t addr);

/* Never NULL: an unknown device is in an unknown place. */
const struct place *node_place(const struct node *node, pci_addr_t addr);
int node_package_of(const struct node *node, int numa);

/*
 * Walks the NICs that a user may mean by a name: an RDMA name with or without
 * ":PORT", an interface or a PCI address.  Start with after NULL.
 */
struct nic *node_match_nic(const struct node *node, struct span name,
			   const struct nic *after);

bool node_has_usable_nic(const struct node *node);
bool node_has_withheld_nic(const struct node *node);
bool nic_is_usable(const struct nic *nic);
bool nics_share_wire(const struct nic *a, const struct nic *b);
bool nics_share_card(const struct nic *a, const struct nic *b);

/* PCI order, then name order. */
int nic_compare(const struct nic *a, const struct nic *b);

enum speed_source nic_speed_source(const struct nic *nic);
const char *nic_speed_origin(const struct nic *nic);
uint64_t nic_mbps(const struct nic *nic);

/* The lower of the link and the PCIe link; 0 if unknown. */
uint64_t nic_effective_mbps(const struct nic *nic);

extern const char *const link_layer_names[LINK_LAYER_COUNT];
extern const char *const gpu_vendor_names[GPU_VENDOR_COUNT];

#endif
