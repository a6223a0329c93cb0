/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Stand-in for getifaddrs(), and for the kernel's answers to RTM_GETROUTE.  The
 * netlink socket is real, but such a request never reaches it: sendmsg() keeps
 * the request, and recvmsg() in the same thread makes up the answer.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <dlfcn.h>
#include <errno.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <arpa/inet.h>
#include <sys/stat.h>

#include "node.h"

#include <linux/rtnetlink.h>

/* libc's own function, looked up once. */
#define NEXT(name)                                                             \
	__extension__({                                                        \
		static void *_Atomic next;                                     \
		if (!next)                                                     \
			next = dlsym(RTLD_NEXT, #name);                        \
		(__typeof__(name) *) next;                                     \
	})

/* The kernel's first batch of a dump is about this long. */
#define ANSWER_SIZE 4096
#define MAX_HOPS 256

struct interface {
	struct ifaddrs ifa;
	char name[IFNAMSIZ];
	union address addr, mask;
};

static void add_interface(struct interface *all, int *count, const char *name,
			  unsigned flags, const union address *addr,
			  const union address *mask)
{
	struct interface *next = &all[*count];

	snprintf(next->name, sizeof(next->name), "%s", name);
	next->ifa.ifa_name = next->name;
	next->ifa.ifa_flags = flags;
	next->ifa.ifa_addr = &next->addr.any;
	next->addr = *addr;
	if (mask) {
		next->mask = *mask;
		next->ifa.ifa_netmask = &next->mask.any;
	}
	if ((*count)++)
		next[-1].ifa.ifa_next = &next->ifa;
}

static bool owns_interface(const struct nic *nic)
{
	return *nic->netdev && is_plugged(nic);
}

static bool has_family(const struct nic *nic, sa_family_t family)
{
	return nic->traits & HAS_IP && nic->addr.any.sa_family == family;
}

static unsigned flags_of(const struct nic *nic)
{
	return IFF_UP | (nic->traits & UP ? IFF_RUNNING : 0);
}

/* As in Linux: every link, then the IPv4 addresses, then the IPv6 ones. */
int getifaddrs(struct ifaddrs **ifap)
{
	static const sa_family_t families[] = {AF_INET, AF_INET6};
	const unsigned lo_flags = IFF_UP | IFF_RUNNING | IFF_LOOPBACK;
	const union address lo = ipv4(INADDR_LOOPBACK), mask = ipv4(0xff000000);
	union address link = {.link = {.sll_family = AF_PACKET,
				       .sll_ifindex = LOOPBACK_INDEX}};
	const struct nic *end = nics + nic_count;
	struct interface *all;
	int count = 0;

	if (real_network)
		return NEXT(getifaddrs)(ifap);
	all = calloc(2 * nic_count + 2, sizeof(*all));
	if (!all)
		return -1;

	add_interface(all, &count, "lo", lo_flags, &link, NULL);
	for (const struct nic *nic = nics; nic < end; nic++) {
		link.link.sll_ifindex = nic->ifindex;
		if (owns_interface(nic))
			add_interface(all, &count, nic->netdev, flags_of(nic),
				      &link, NULL);
	}
	add_interface(all, &count, "lo", lo_flags, &lo, &mask);
	for (size_t i = 0; i < sizeof(families) / sizeof(*families); i++)
		for (const struct nic *nic = nics; nic < end; nic++)
			if (has_family(nic, families[i]) && owns_interface(nic))
				add_interface(all, &count, nic->netdev,
					      flags_of(nic), &nic->addr,
					      &nic->mask);
	*ifap = &all->ifa;
	return 0;
}

/* glibc's list is one block too. */
void freeifaddrs(struct ifaddrs *ifa)
{
	free(ifa);
}

struct request {
	struct nlmsghdr header;
	struct rtmsg route;
	union address to, from;
	int oif, iif;
};

struct answer {
	union {
		struct nlmsghdr aligned;
		char bytes[2 * ANSWER_SIZE];
	};
	size_t len;
	struct nlmsghdr *last;
};

/* What this thread asked last, and has not read to the end. */
static __thread __attribute__((tls_model("initial-exec"))) struct pending {
	ino_t socket; /* 0 if nothing */
	struct request request;
	int next_route;
} pending;

static uint8_t *bytes_of(const union address *addr)
{
	return addr->any.sa_family == AF_INET ?
		       (uint8_t *) &addr->in.sin_addr :
		       (uint8_t *) &addr->in6.sin6_addr;
}

static size_t size_of(sa_family_t family)
{
	return family == AF_INET ? sizeof(struct in_addr) :
				   sizeof(struct in6_addr);
}

static bool is_on_link(const struct nic *nic, const union address *addr)
{
	if (!has_family(nic, addr->any.sa_family))
		return false;
	for (size_t i = 0; i < size_of(addr->any.sa_family); i++)
		if ((bytes_of(addr)[i] ^ bytes_of(&nic->addr)[i]) &
		    bytes_of(&nic->mask)[i])
			return false;
	return true;
}

static const struct nic *find_nic(bool (*matches)(const struct nic *,
						  const union address *),
				  const union address *addr)
{
	for (const struct nic *nic = nics; nic < nics + nic_count; nic++)
		if (matches(nic, addr))
			return nic;
	return NULL;
}

static const struct nic *nic_at(int ifindex)
{
	int row = ifindex - LOOPBACK_INDEX - 1;

	return row >= 0 && row < nic_count ? &nics[row] : NULL;
}

static void append(struct answer *answer, const void *data, size_t size)
{
	memcpy(answer->bytes + answer->len, data, size);
	answer->len += NLMSG_ALIGN(size);
	answer->last->nlmsg_len =
		answer->bytes + answer->len - (char *) answer->last;
}

static void add_message(struct answer *answer, uint16_t type, const void *body,
			size_t size)
{
	const struct nlmsghdr *asked = &pending.request.header;
	struct nlmsghdr header = {
		.nlmsg_type = type,
		.nlmsg_flags =
			asked->nlmsg_flags & NLM_F_DUMP ? NLM_F_MULTI : 0,
		.nlmsg_seq = asked->nlmsg_seq,
		.nlmsg_pid = asked->nlmsg_pid,
	};

	answer->last = (struct nlmsghdr *) (answer->bytes + answer->len);
	append(answer, &header, sizeof(header));
	append(answer, body, size);
}

static void add_attribute(struct answer *answer, uint16_t type,
			  const void *data, size_t size)
{
	struct rtattr header = {RTA_LENGTH(size), type};

	append(answer, &header, sizeof(header));
	append(answer, data, size);
}

static void add_error(struct answer *answer, int error)
{
	struct nlmsgerr body = {-error, pending.request.header};

	add_message(answer, NLMSG_ERROR, &body, sizeof(body));
}

static void add_route(struct answer *answer, struct rtmsg route, int oif)
{
	route.rtm_family = pending.request.route.rtm_family;
	route.rtm_table = RT_TABLE_MAIN;
	add_message(answer, RTM_NEWROUTE, &route, sizeof(route));
	if (oif)
		add_attribute(answer, RTA_OIF, &oif, sizeof(oif));
}

/* Of a packet that arrives on a NIC. */
static void answer_input(struct answer *answer, const struct nic *nic)
{
	if (!has_address(nic, &pending.request.to))
		add_error(answer, EHOSTUNREACH);
	else if (nic->traits & ACCEPTS_LOCAL)
		add_route(answer, (struct rtmsg){.rtm_type = RTN_LOCAL},
			  LOOPBACK_INDEX);
	else
		add_error(answer, EINVAL);
}

/* Of a packet that is to leave by a NIC, or by any for NULL. */
static void answer_output(struct answer *answer, const struct nic *nic)
{
	const struct request *request = &pending.request;
	bool exact = request->route.rtm_flags & RTM_F_FIB_MATCH;
	struct rtmsg route = {.rtm_type = RTN_UNICAST,
			      .rtm_flags = exact ? 0 : RTM_F_CLONED};
	const struct nic *source = find_nic(has_address, &request->from);
	const struct nic *on_link = find_nic(is_on_link, &request->to);
	unsigned int gateways = ROUTED | DEFAULT_ROUTE | MULTIPATH_HOP;

	if (!nic && !(source && source->traits & SOURCE_RULE_FIRST) &&
	    find_nic(has_address, &request->to)) {
		route.rtm_type = RTN_LOCAL;
		add_route(answer, route, LOOPBACK_INDEX);
		return;
	}
	if (!nic)
		nic = source ? source : on_link;

	/* Given a source, IPv6 takes the longest prefix on any interface. */
	if (source && on_link && request->route.rtm_family == AF_INET6 &&
	    !(nic->traits & ROUTED) && !is_on_link(nic, &request->to))
		nic = on_link;

	/* Unless the route must be a table's, the kernel invents one. */
	if (nic &&
	    (is_on_link(nic, &request->to) || nic->traits & gateways || !exact))
		add_route(answer, route, nic->ifindex);
	else
		add_error(answer, EHOSTUNREACH);
}

static void add_multipath_route(struct answer *answer, sa_family_t family)
{
	struct rtnexthop hops[MAX_HOPS];
	size_t count = 0;

	for (int i = 0; i < nic_count && count < MAX_HOPS; i++)
		if (has_family(&nics[i], family) &&
		    nics[i].traits & MULTIPATH_HOP)
			hops[count++] = (struct rtnexthop){
				.rtnh_len = sizeof(*hops),
				.rtnh_ifindex = nics[i].ifindex};
	if (!count)
		return;
	add_route(answer, (struct rtmsg){.rtm_type = RTN_UNICAST}, 0);
	add_attribute(answer, RTA_MULTIPATH, hops, count * sizeof(*hops));
}

static void add_subnet_route(struct answer *answer, const struct nic *nic)
{
	size_t size = size_of(nic->addr.any.sa_family);
	struct rtmsg route = {.rtm_type = RTN_UNICAST};
	uint8_t network[sizeof(struct in6_addr)];

	for (size_t i = 0; i < size; i++) {
		network[i] = bytes_of(&nic->addr)[i] & bytes_of(&nic->mask)[i];
		route.rtm_dst_len +=
			__builtin_popcount(bytes_of(&nic->mask)[i]);
	}
	add_route(answer, route, nic->ifindex);
	add_attribute(answer, RTA_DST, network, size);
}

/*
 * The main table from route number next on: the default routes, then the
 * subnets.  Returns where to go on, or 0 at the end.
 */
static int answer_dump(struct answer *answer, int next)
{
	sa_family_t family = pending.request.route.rtm_family;
	const int done = 0;

	if (!next)
		add_multipath_route(answer, family);
	for (; next < 2 * nic_count; next++) {
		const struct nic *nic = &nics[next % nic_count];

		if (answer->len > ANSWER_SIZE)
			return next;
		if (!has_family(nic, family))
			continue;
		if (next >= nic_count)
			add_subnet_route(answer, nic);
		else if (nic->traits & DEFAULT_ROUTE)
			add_route(answer,
				  (struct rtmsg){.rtm_type = RTN_UNICAST},
				  nic->ifindex);
	}
	add_message(answer, NLMSG_DONE, &done, sizeof(done));
	return 0;
}

static bool network_is(const char *kind)
{
	const char *value = getenv("NODESIM_NETWORK");

	return value && !strcmp(value, kind);
}

/* Returns where a dump goes on, or 0 if the answer is whole. */
static int make_answer(struct answer *answer)
{
	const struct request *request = &pending.request;

	if (network_is("refuses"))
		add_error(answer, EOPNOTSUPP);
	else if (network_is("short"))
		add_error(answer, ENOBUFS);
	else if (request->header.nlmsg_flags & NLM_F_DUMP)
		return answer_dump(answer, pending.next_route);
	else if (nic_at(request->iif))
		answer_input(answer, nic_at(request->iif));
	else
		answer_output(answer, nic_at(request->oif));
	return 0;
}

static struct request parse_request(struct nlmsghdr *header)
{
	struct rtmsg *route = NLMSG_DATA(header);
	struct request request = {.header = *header, .route = *route};
	int len = (int) RTM_PAYLOAD(header);

	for (struct rtattr *attr = RTM_RTA(route); RTA_OK(attr, len);
	     attr = RTA_NEXT(attr, len)) {
		union address *addr =
			attr->rta_type == RTA_DST ? &request.to : &request.from;

		if (attr->rta_type == RTA_OIF) {
			request.oif = *(int *) RTA_DATA(attr);
		} else if (attr->rta_type == RTA_IIF) {
			request.iif = *(int *) RTA_DATA(attr);
		} else if (attr->rta_type == RTA_DST ||
			   attr->rta_type == RTA_SRC) {
			addr->any.sa_family = route->rtm_family;
			memcpy(bytes_of(addr), RTA_DATA(attr),
			       size_of(route->rtm_family));
		}
	}
	if (network_is("old"))
		request.route.rtm_flags &= ~RTM_F_FIB_MATCH;
	return request;
}

static bool asks_for_routes(int fd, const struct msghdr *message)
{
	const struct sockaddr *to = message->msg_name;
	const struct iovec *data = message->msg_iov;
	socklen_t size = sizeof(int);
	int protocol;

	return nic_count && !real_network && to &&
	       message->msg_namelen == sizeof(struct sockaddr_nl) &&
	       to->sa_family == AF_NETLINK && message->msg_iovlen == 1 &&
	       data->iov_len >= NLMSG_LENGTH(sizeof(struct rtmsg)) &&
	       ((struct nlmsghdr *) data->iov_base)->nlmsg_type ==
		       RTM_GETROUTE &&
	       !getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) &&
	       protocol == NETLINK_ROUTE;
}

/* Unlike its number, this is not given to the next socket. */
static ino_t inode_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_ino;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	if (!asks_for_routes(fd, message))
		return NEXT(sendmsg)(fd, message, flags);
	pending = (struct pending){
		.socket = network_is("silent") ? 0 : inode_of(fd),
		.request = parse_request(message->msg_iov->iov_base),
	};
	return (ssize_t) message->msg_iov->iov_len;
}

static ssize_t receive_answer(struct msghdr *message, int flags)
{
	const struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
	size_t room = message->msg_iov->iov_len;
	/* The kernel takes nothing of the caller's stack. */
	struct answer *answer = calloc(1, sizeof(*answer));
	size_t len;
	int next;

	if (!answer)
		return -1;
	next = make_answer(answer);
	len = answer->len;

	if (!(flags & MSG_PEEK)) {
		pending.next_route = next;
		if (!next)
			pending.socket = 0;
	}
	if (message->msg_name)
		memcpy(message->msg_name, &kernel, sizeof(kernel));
	message->msg_namelen = sizeof(kernel);
	message->msg_controllen = 0;
	message->msg_flags = len > room ? MSG_TRUNC : 0;
	if (room > len)
		room = len;
	if (room)
		memcpy(message->msg_iov->iov_base, answer->bytes, room);
	free(answer);
	return (ssize_t) (flags & MSG_TRUNC ? len : room);
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	if (pending.socket && pending.socket == inode_of(fd))
		return receive_answer(message, flags);
	return NEXT(recvmsg)(fd, message, flags);
}
