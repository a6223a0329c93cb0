/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <netinet/in.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "read/net/netlink.h"

/* Before Linux 4.20 a dump has every table, and a huge one may come first. */
#define MAX_DUMP_BATCHES 64

/* Takes a call's result.  libnl has no code for a lack of descriptors. */
static bool succeeded(struct reader *reader, int result)
{
	if (result < 0)
		reader_note(reader, result == -NLE_NOMEM ? -ENOMEM : -errno);
	return result >= 0;
}

struct nl_sock *netlink_open(struct reader *reader)
{
	struct nl_sock *socket = reader_need(reader, nl_socket_alloc());

	if (!socket)
		return NULL;
	nl_socket_disable_auto_ack(socket);
	nl_socket_disable_msg_peek(socket);

	/* The kernel has queued its answer by the time a request is sent. */
	errno = 0;
	if (succeeded(reader, nl_connect(socket, NETLINK_ROUTE)) &&
	    succeeded(reader, nl_socket_set_nonblocking(socket)))
		return socket;
	nl_socket_free(socket);
	return NULL;
}

void netlink_close(struct nl_sock *socket)
{
	nl_socket_free(socket);
}

static size_t address_size(const struct subnet *address)
{
	return address->family == AF_INET ? sizeof(struct in_addr) :
					    sizeof(struct in6_addr);
}

static int put_address(struct nl_msg *message, int type,
		       const struct subnet *address)
{
	return address ? nla_put(message, type, (int) address_size(address),
				 address->address) :
			 0;
}

static int put_ifindex(struct nl_msg *message, int type, int ifindex)
{
	return ifindex ? nla_put_u32(message, type, (uint32_t) ifindex) : 0;
}

static bool send_request(struct reader *reader, struct nl_sock *socket,
			 int flags, struct rtmsg header,
			 struct route_query query)
{
	struct nl_msg *message =
		reader_need(reader, nlmsg_alloc_simple(RTM_GETROUTE, flags));
	bool sent;

	errno = 0;
	sent = message &&
	       !nlmsg_append(message, &header, sizeof(header), NLMSG_ALIGNTO) &&
	       !put_address(message, RTA_DST, query.to) &&
	       !put_address(message, RTA_SRC, query.from) &&
	       !put_ifindex(message, RTA_OIF, query.oif) &&
	       !put_ifindex(message, RTA_IIF, query.iif) &&
	       succeeded(reader, nl_send_auto(socket, message));
	nlmsg_free(message);
	return sent;
}

/* The next batch of messages, which the caller frees; NULL if there is none. */
static struct nlmsghdr *receive(struct reader *reader, struct nl_sock *socket,
				int *len)
{
	unsigned char *batch = NULL;
	struct sockaddr_nl sender;

	errno = 0;
	*len = nl_recv(socket, &sender, &batch, NULL);
	return succeeded(reader, *len) ? (struct nlmsghdr *) batch : NULL;
}

/* The positive errno of a refusal, and otherwise 0. */
static int error_in(struct reader *reader, const struct nlmsghdr *message)
{
	int error;

	/* A dump gives its error in its last message. */
	if ((message->nlmsg_type != NLMSG_ERROR &&
	     message->nlmsg_type != NLMSG_DONE) ||
	    !nlmsg_valid_hdr(message, sizeof(error)))
		return 0;
	error = *(const int *) nlmsg_data(message);
	reader_note(reader, error);
	return -error;
}

static const struct rtmsg *route_in(const struct nlmsghdr *message)
{
	return message->nlmsg_type == RTM_NEWROUTE &&
			       nlmsg_valid_hdr(message, sizeof(struct rtmsg)) ?
		       nlmsg_data(message) :
		       NULL;
}

static struct nlattr *attribute(struct nlmsghdr *route, int type)
{
	struct nlattr *found =
		nlmsg_find_attr(route, sizeof(struct rtmsg), type);

	return found && nla_len(found) >= (int) sizeof(uint32_t) ? found : NULL;
}

static void add_hop(struct reader *reader, struct hops *hops, int ifindex)
{
	int *added = READER_PUSH(reader, hops->ifindexes, hops->count);

	if (added)
		*added = ifindex;
}

static void add_hops(struct reader *reader, struct nlmsghdr *route,
		     struct hops *hops)
{
	struct nlattr *single = attribute(route, RTA_OIF);
	struct nlattr *several = attribute(route, RTA_MULTIPATH);
	struct rtnexthop *hop = several ? nla_data(several) : NULL;
	int left = several ? nla_len(several) : 0;

	if (single)
		add_hop(reader, hops, (int) nla_get_u32(single));
	for (; left >= (int) sizeof(*hop) && RTNH_OK(hop, left);
	     left -= RTNH_ALIGN(hop->rtnh_len), hop = RTNH_NEXT(hop))
		add_hop(reader, hops, hop->rtnh_ifindex);
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const int *) a, *(const int *) b);
}

static void sort_hops(struct hops *hops)
{
	if (hops->count)
		qsort(hops->ifindexes, hops->count, sizeof(int), by_value);
}

bool hops_include(const struct hops *hops, int ifindex)
{
	return hops->count && bsearch(&ifindex, hops->ifindexes, hops->count,
				      sizeof(int), by_value);
}

static enum route_answer judge(struct reader *reader, struct nlmsghdr *message,
			       bool fib_match, int ifindex)
{
	const struct rtmsg *route = route_in(message);
	int error = error_in(reader, message);
	struct hops hops = {0};
	bool found;

	if (!route)
		return !error || error == EOPNOTSUPP || error == EPERM ?
			       ROUTE_UNKNOWN :
			       ROUTE_NONE;

	/* Before Linux 4.13 it ignores the flag, and may invent a route. */
	if (fib_match && route->rtm_flags & RTM_F_CLONED)
		return ROUTE_UNKNOWN;
	if (route->rtm_type != RTN_UNICAST)
		return route->rtm_type == RTN_LOCAL ? ROUTE_LOCAL : ROUTE_NONE;

	add_hops(reader, message, &hops);
	sort_hops(&hops);
	found = hops_include(&hops, ifindex);
	free(hops.ifindexes);
	return found ? ROUTE_BY_INTERFACE : ROUTE_BY_OTHER;
}

enum route_answer netlink_get_route(struct reader *reader,
				    struct nl_sock *socket,
				    struct route_query query, int ifindex)
{
	unsigned char bits = (unsigned char) (8 * address_size(query.to));
	struct rtmsg header = {
		.rtm_family = (unsigned char) query.to->family,
		.rtm_dst_len = bits,
		.rtm_src_len = query.from ? bits : 0,
		.rtm_flags = query.fib_match ? RTM_F_FIB_MATCH : 0,
	};
	enum route_answer answer = ROUTE_UNKNOWN;
	struct nlmsghdr *message = NULL;
	int len;

	if (send_request(reader, socket, 0, header, query))
		message = receive(reader, socket, &len);
	if (message && nlmsg_ok(message, len))
		answer = judge(reader, message, query.fib_match, ifindex);
	free(message);
	return answer;
}

/* A table comes in address order.  False once it is past 0.0.0.0. */
static bool add_default_hops(struct reader *reader, struct nlmsghdr *message,
			     int len, struct hops *hops)
{
	for (; nlmsg_ok(message, len); message = nlmsg_next(message, &len)) {
		const struct rtmsg *route = route_in(message);
		struct nlattr *to;

		if (error_in(reader, message) || !route)
			return false;
		if (route->rtm_table != RT_TABLE_MAIN)
			continue;
		to = attribute(message, RTA_DST);
		if (to && nla_get_u32(to))
			return false;
		if (!route->rtm_dst_len && route->rtm_type == RTN_UNICAST)
			add_hops(reader, message, hops);
	}
	return true;
}

struct hops netlink_default_hops(struct reader *reader)
{
	const struct rtmsg main_table = {.rtm_family = AF_INET,
					 .rtm_table = RT_TABLE_MAIN};
	struct nl_sock *socket = netlink_open(reader);
	struct hops hops = {0};
	const int on = 1;
	bool more;

	if (!socket)
		return hops;

	/* This makes the kernel heed the table.  An older one refuses it. */
	setsockopt(nl_socket_get_fd(socket), SOL_NETLINK,
		   NETLINK_GET_STRICT_CHK, &on, sizeof(on));
	more = send_request(reader, socket, NLM_F_DUMP, main_table,
			    (struct route_query){0});
	for (int i = 0; more && i < MAX_DUMP_BATCHES; i++) {
		int len;
		struct nlmsghdr *batch = receive(reader, socket, &len);

		more = batch && add_default_hops(reader, batch, len, &hops);
		free(batch);
	}

	/* The kernel makes a batch only when one is read, so this ends it. */
	netlink_close(socket);
	sort_hops(&hops);
	return hops;
}
