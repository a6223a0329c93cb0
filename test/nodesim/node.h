/* SPDX-License-Identifier: BSD-2-Clause */
/* The simulated NICs, as simulator/nics.py lists them for the stand-ins. */
#ifndef NODESIM_NODE_H
#define NODESIM_NODE_H

#include <net/if.h>
#include <stdbool.h>
#include <netpacket/packet.h>
#include <infiniband/ib.h>
#include <infiniband/verbs.h>

#define MAX_NICS 4096 /* as in simulator/nics.py */
#define LOOPBACK_INDEX 1

union address {
	struct sockaddr any;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_ib ib;
	struct sockaddr_ll link;
};

/* As in simulator/nics.py.  Of a cxi NIC, only the interface shows here. */
enum kind {
	INFINIBAND,
	ETHERNET,
	EFA,
	CXI
};

/* As in simulator/nics.py. */
enum trait {
	UP = 1 << 0,
	HAS_IP = 1 << 1,
	IWARP = 1 << 2,
	SECOND_PORT = 1 << 3,
	ROUTED = 1 << 4,
	DEFAULT_ROUTE = 1 << 5,
	MULTIPATH_HOP = 1 << 6,
	ACCEPTS_LOCAL = 1 << 7,
	SOURCE_RULE_FIRST = 1 << 8,
};

struct nic {
	struct ibv_context ctx; /* first, so that a context is its NIC */
	struct ibv_device dev;
	char netdev[IF_NAMESIZE];
	int ifindex; /* LOOPBACK_INDEX + 1 + the row of its first NIC */
	union address addr, mask;
	char *data_direct;
	uint64_t subnet, gbps;
	enum kind kind;
	unsigned int traits;
};

/* The stand-ins share these with each other, and not with the program. */
#pragma GCC visibility push(hidden)

/* Filled before main() and never changed, so they need no lock. */
extern struct nic nics[MAX_NICS];
extern int nic_count;

/* Addresses, routes and sysctls are the kernel's own. */
extern bool real_network;

bool is_plugged(const struct nic *nic);
bool has_address(const struct nic *nic, const union address *addr);
union address ipv4(uint32_t number);

#pragma GCC visibility pop

#endif
