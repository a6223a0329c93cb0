/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Whether ranks on different NICs could connect, by the kernel's routes.  A
 * sibling's address stands for that rail on every node.  No packet is sent.
 */
#include <string.h>

#include "read/net/interfaces.h"
#include "read/net/netlink.h"
#include "read/net/routes.h"

/* Such a prefix has room for a NIC and its switch, but for no peer. */
#define IPV6_POINT_TO_POINT 126

struct inquiry {
	struct reader *reader;
	struct nl_sock *socket;
	bool all_filter_arp;
	struct rails rails;
};

static bool is_link_local(const struct subnet *address)
{
	static const struct subnet link_local = {AF_INET6, {0xfe, 0x80}, 10};

	return subnet_holds(&link_local, address);
}

/* One InfiniBand prefix is one link, so there no route is needed. */
static bool needs_route(const struct nic *nic)
{
	return nic->source.ifindex && !(nic->link_layer == LINK_INFINIBAND &&
					is_link_local(&nic->source.address));
}

static int by_address(const void *a, const void *b)
{
	const struct nic *left = *(const struct nic *const *) a;
	const struct nic *right = *(const struct nic *const *) b;
	const struct subnet *x = &left->source.address;
	const struct subnet *y = &right->source.address;
	int order = memcmp(x->address, y->address, sizeof(x->address));

	if (x->family != y->family)
		return COMPARE(x->family, y->family);
	return order ? order : nic_compare(left, right);
}

static bool share_subnet(const struct nic *a, const struct nic *b)
{
	return subnet_holds(&a->source.address, &b->source.address) ||
	       subnet_holds(&b->source.address, &a->source.address);
}

/* Its own address would match the local table, whatever the interface. */
static struct subnet neighbour_of(struct subnet address)
{
	unsigned int bit = address.prefix < 128 ? address.prefix : 120;

	address.address[bit / 8] ^= 0x80 >> bit % 8;
	return address;
}

/*
 * Given a source address, IPv6 takes the best route of any interface, and so
 * does RDMA: it must be the sender's.  Without one it keeps to the interface.
 */
static enum route_answer ask_ipv6_route(const struct inquiry *inquiry,
					struct route_query query)
{
	struct subnet peer = neighbour_of(*query.to);
	enum route_answer answer;

	/* No router forwards these, and nothing shows what is on one link. */
	if (is_link_local(query.from) || is_link_local(query.to))
		return ROUTE_NONE;
	query.to = &peer;
	answer = netlink_get_route(inquiry->reader, inquiry->socket, query,
				   query.oif);
	if (answer == ROUTE_BY_OTHER && peer.prefix >= IPV6_POINT_TO_POINT) {
		query.from = NULL;
		answer = netlink_get_route(inquiry->reader, inquiry->socket,
					   query, query.oif);
	}
	return answer == ROUTE_BY_OTHER ? ROUTE_NONE : answer;
}

/* ip route get fibmatch TO from FROM oif FROM */
static enum rails_state ask_route(const struct inquiry *inquiry,
				  const struct source *from,
				  const struct source *to)
{
	struct route_query query = {&to->address, &from->address,
				    .oif = from->ifindex, .fib_match = true};
	enum route_answer answer;

	if (from->address.family != to->address.family)
		return RAILS_NO_ROUTE;
	answer = from->address.family == AF_INET6 ?
			 ask_ipv6_route(inquiry, query) :
			 netlink_get_route(inquiry->reader, inquiry->socket,
					   query, from->ifindex);
	if (answer == ROUTE_UNKNOWN)
		return RAILS_NO_ANSWER;
	return answer >= ROUTE_BY_OTHER ? RAILS_CONNECTED : RAILS_NO_ROUTE;
}

/* The result of an IPv4 query that has one right answer. */
static enum rails_state expect(const struct inquiry *inquiry,
			       struct route_query query, int ifindex,
			       enum route_answer right, enum rails_state fault)
{
	enum route_answer answer;

	if (query.to->family != AF_INET)
		return RAILS_CONNECTED;
	answer = netlink_get_route(inquiry->reader, inquiry->socket, query,
				   ifindex);
	if (answer == ROUTE_UNKNOWN)
		return RAILS_NO_ANSWER;
	return answer == right ? RAILS_CONNECTED : fault;
}

/*
 * ip route get TO from FROM iif TO.  ARP puts the same test to a request, and
 * a software device to each packet.  It takes in accept_local and rp_filter.
 */
static enum rails_state ask_acceptance(const struct inquiry *inquiry,
				       const struct source *from,
				       const struct source *to)
{
	struct route_query query = {&to->address, &from->address,
				    .iif = to->ifindex};

	return expect(inquiry, query, 0, ROUTE_LOCAL, RAILS_NOT_LOCAL);
}

/* ip route get FROM from TO.  arp_filter answers only along the way back. */
static enum rails_state ask_way_back(const struct inquiry *inquiry,
				     const struct source *from,
				     const struct source *to)
{
	struct route_query query = {.to = &from->address, .from = &to->address};

	if (!inquiry->all_filter_arp &&
	    interface_sysctl(inquiry->reader, to->interface, "arp_filter") <= 0)
		return RAILS_CONNECTED;
	return expect(inquiry, query, to->ifindex, ROUTE_BY_INTERFACE,
		      RAILS_ARP_FILTERED);
}

typedef enum rails_state question_fn(const struct inquiry *inquiry,
				     const struct source *from,
				     const struct source *to);

/* Keeps the first failure, and asks nothing after it. */
static void ask(struct inquiry *inquiry, question_fn *question,
		const struct nic *from, const struct nic *to)
{
	struct rails *rails = &inquiry->rails;

	if (rails->state != RAILS_CONNECTED ||
	    from->source.ifindex == to->source.ifindex)
		return;
	rails->state = question(inquiry, &from->source, &to->source);
	if (rails->state != RAILS_CONNECTED) {
		span_copy(span_of(from->name), rails->from,
			  sizeof(rails->from));
		span_copy(span_of(to->name), rails->to, sizeof(rails->to));
	}
}

/*
 * The NICs of one subnet form a ring, and each must reach the next subnet.
 * Hardware's packets bypass the kernel, so only ARP needs its consent.
 */
static void ask_subnet(struct inquiry *inquiry, const struct nic **nics,
		       size_t count, const struct nic *next_subnet)
{
	for (size_t i = 0; i < count; i++) {
		const struct nic *nic = nics[i], *next = nics[(i + 1) % count];

		ask(inquiry, ask_route, nic, next_subnet ? next_subnet : next);
		ask(inquiry, ask_acceptance, nic, next);
		ask(inquiry, ask_way_back, nic, next);
		if (next_subnet && nic->is_software)
			ask(inquiry, ask_acceptance, next_subnet, nic);
	}
}

static struct rails ask_all(struct reader *reader, const struct nic **nics,
			    size_t count)
{
	struct inquiry inquiry = {
		.reader = reader,
		.socket = netlink_open(reader),
		.all_filter_arp =
			interface_sysctl(reader, "all", "arp_filter") > 0,
		.rails.state = RAILS_CONNECTED,
	};

	if (!inquiry.socket)
		return (struct rails){.state = RAILS_NO_ANSWER};
	qsort(nics, count, sizeof(struct nic *), by_address);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && share_subnet(nics[first], nics[end]))
			end++;
		ask_subnet(&inquiry, nics + first, end - first,
			   end - first < count ? nics[end % count] : NULL);
	}
	netlink_close(inquiry.socket);
	return inquiry.rails;
}

struct rails read_rails(struct reader *reader, const struct nic **nics,
			size_t count)
{
	struct rails rails = {.state = RAILS_CONNECTED};
	const struct nic **routed;
	size_t routed_count = 0;

	routed = reader_need(reader, calloc(count, sizeof(struct nic *)));
	for (size_t i = 0; routed && i < count; i++) {
		if (nics[i]->address != ADDRESS_NONE &&
		    !nics[i]->source.ifindex)
			rails.state = RAILS_NO_ANSWER;
		if (needs_route(nics[i]))
			routed[routed_count++] = nics[i];
	}
	if (rails.state == RAILS_CONNECTED && routed_count > 1)
		rails = ask_all(reader, routed, routed_count);
	free(routed);
	return reader->resource_error ?
		       (struct rails){.state = RAILS_NO_ANSWER} :
		       rails;
}
