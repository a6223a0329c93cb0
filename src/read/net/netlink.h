/* SPDX-License-Identifier: BSD-2-Clause */
/* Questions to the kernel's routing tables.  None needs privilege, or waits. */
#ifndef NICAFF_READ_NET_NETLINK_H
#define NICAFF_READ_NET_NETLINK_H

#include "read/reader.h"

struct nl_sock;

/* NULL if the kernel cannot be asked. */
struct nl_sock *netlink_open(struct reader *reader);
void netlink_close(struct nl_sock *socket);

/* As in "ip route get [fibmatch] TO [from FROM] [oif OIF | iif IIF]". */
struct route_query {
	const struct subnet *to, *from; /* only the addresses count */
	int oif, iif;
	bool fib_match;
};

enum route_answer {
	ROUTE_UNKNOWN,
	ROUTE_NONE,
	ROUTE_LOCAL,
	ROUTE_BY_OTHER, /* unicast, but no hop is known to be the interface */
	ROUTE_BY_INTERFACE,
};

enum route_answer netlink_get_route(struct reader *reader,
				    struct nl_sock *socket,
				    struct route_query query, int ifindex);

/* The interfaces of some routes' next hops. */
struct hops {
	int *ifindexes; /* the caller frees it */
	size_t count;
};

/* Those of the main table's IPv4 default routes. */
struct hops netlink_default_hops(struct reader *reader);
bool hops_include(const struct hops *hops, int ifindex);

#endif
