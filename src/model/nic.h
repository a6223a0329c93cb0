/* SPDX-License-Identifier: BSD-2-Clause */
/* One NIC, described as verbs does by its first active port. */
#ifndef NICAFF_MODEL_NIC_H
#define NICAFF_MODEL_NIC_H

#include "base/pci.h"
#include "base/subnet.h"

#define NIC_MAX_PORTS 32
#define NIC_NAME_SIZE 64       /* IB_DEVICE_NAME_MAX */
#define INTERFACE_NAME_SIZE 16 /* IFNAMSIZ */

/* Far above any link, so a larger figure is nonsense or the wrong unit. */
#define NIC_MAX_GBPS 20000
#define NIC_MAX_MBPS (NIC_MAX_GBPS * 1000)
#define BITS_PER_MEGABIT 1000000

/* What mlx5 gives as the rate of an Ethernet port whose rate it cannot tell. */
#define PLACEHOLDER_MBPS 40000

/* Of the PCIe links between a card's own and the root, the worst. */
struct uplink {
	pci_addr_t bridge;		 /* at its lower end */
	struct pcie_link link, max_link; /* 0 if there is none, or unknown */
};

struct interface {
	char name[INTERFACE_NAME_SIZE];
};

/* The first of a NIC's IP addresses in verbs' lists, which a job will use. */
struct source {
	struct subnet address;
	char interface[INTERFACE_NAME_SIZE];
	int ifindex; /* 0 if there is no such address, or it was not read */
};

struct bond_member {
	char name[INTERFACE_NAME_SIZE];
	bool up;
	uint64_t mbps; /* 0 if unknown; only the command reads it */
};

struct bond {
	char name[INTERFACE_NAME_SIZE]; /* empty if the NIC is in no bond */
	uint64_t mbps;			/* 0 if unknown */
	bool shared;	 /* another RDMA device is behind one of the members */
	bool is_802_3ad; /* only the command reads it */
	struct bond_member *members;
	size_t member_count;
};

enum link_layer {
	LINK_UNKNOWN,
	LINK_INFINIBAND,
	LINK_ETHERNET,
	LINK_LAYER_COUNT,
};

/* Of the addresses that a NIC has, the kind that verbs lists first. */
enum address_kind {
	ADDRESS_UNKNOWN,
	ADDRESS_NONE,
	ADDRESS_IPV6,
	ADDRESS_IPV4,
	ADDRESS_KIND_COUNT,
};

/* How the setting for the job's network takes in a NIC. */
enum network_naming {
	NOT_NAMED,
	NAMED_BY_LINK_LAYER,
	NAMED_ITSELF, /* or by its subnet */
	NAMING_COUNT,
};

struct nic {
	char name[NIC_NAME_SIZE];
	int port;
	enum link_layer link_layer;
	bool is_software; /* Soft-RoCE or siw */
	bool up;
	bool inaccessible;    /* in sysfs, but this process may not open it */
	bool not_in_provider; /* the provider leaves it out of its lists */
	uint32_t model; /* PCI_MODEL(); 0 if unknown, like the next three */
	uint64_t gid_prefix;
	uint64_t rate_mbps;	 /* the port's */
	uint64_t interface_mbps; /* read where the rate may be false */

	pci_addr_t addr;	/* may be PCI_NONE */
	pci_addr_t physfn;	/* addr, unless that is a virtual function */
	pci_addr_t data_direct; /* its DMA function, or PCI_NONE */
	struct pcie_link link;
	struct pcie_link max_link; /* the lesser of the card's and the slot's */
	struct pcie_link card_link; /* the card's own maximum */
	struct uplink uplink;

	struct interface *interfaces; /* the port's own comes first */
	size_t interface_count;
	struct bond bond;

	struct subnet *subnets;
	size_t subnet_count;
	enum address_kind address;
	struct source source;
	bool default_route;
	bool shares_subnet; /* with another port; read if it has that route */

	/* Only the command reads these. */
	uint32_t active_ports; /* a bit for each, from port 1; 0 if not read */
	unsigned int mtu;      /* an Ethernet port's for RDMA; 0 if unknown */
	bool is_iwarp;
	bool answers_any_arp; /* for other interfaces' addresses too */

	/* From the settings. */
	uint64_t override_mbps;
	bool excluded;
	enum network_naming network_named;
};

enum speed_source {
	SPEED_OVERRIDE,
	SPEED_BOND,
	SPEED_INTERFACE,
	SPEED_PORT,
	SPEED_UNKNOWN,
};

extern const char *const link_layer_names[LINK_LAYER_COUNT];

/* A NIC of that name, of which nothing else is known. */
struct nic nic_named(struct span name);
void nic_free(struct nic *nic);

bool nic_is_usable(const struct nic *nic);
bool nic_has_interface(const struct nic *nic, const char *name);

/* The port that describes the NIC, up or not, and any other active one. */
bool nic_uses_port(const struct nic *nic, int port);

/* A port's virtual functions share its physical port. */
bool nics_share_phys_port(const struct nic *a, const struct nic *b);
bool nics_share_card(const struct nic *a, const struct nic *b);

/* Of IPv4, where ARP and the routes cannot tell the two apart. */
bool nics_share_subnet(const struct nic *a, const struct nic *b);

/* PCI order, then name order. */
int nic_compare(const struct nic *a, const struct nic *b);

enum speed_source nic_speed_source(const struct nic *nic);

uint64_t nic_mbps(const struct nic *nic);

/* The lower of the link and the PCIe link; 0 if unknown. */
uint64_t nic_effective_mbps(const struct nic *nic);

#endif
