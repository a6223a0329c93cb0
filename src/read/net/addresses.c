/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs' IP addresses, as verbs finds them, and the default routes. */
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <netpacket/packet.h>

#include "read/net/interfaces.h"
#include "read/net/netlink.h"

struct owner {
	struct interface interface; /* first, as the sort key */
	struct nic *nic;
	int ifindex; /* 0 if unknown */
};

/* Which NICs an interface is on, sorted: both can number thousands. */
struct owners {
	struct owner *items;
	size_t count;
};

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct owners list_owners(struct reader *reader)
{
	const struct machine *machine = reader->machine;
	struct owners owners = {0};

	for (size_t i = 0; i < machine->nic_count; i++) {
		struct nic *nic = &machine->nics[i];

		for (size_t j = 0; j < nic->interface_count; j++) {
			struct owner *owner =
				READER_PUSH(reader, owners.items, owners.count);

			if (owner)
				*owner = (struct owner){nic->interfaces[j], nic,
							0};
		}
	}
	if (owners.count)
		qsort(owners.items, owners.count, sizeof(struct owner),
		      by_name);
	return owners;
}

/* Walks the owners of an interface, or of an alias such as "ib0:1". */
static struct owner *next_owner(const struct owners *owners, struct span name,
				struct owner *after)
{
	struct owner *owner;
	struct interface key;

	span_copy(span_take_until(&name, ":"), key.name, sizeof(key.name));
	if (after)
		return after + 1 < owners->items + owners->count &&
				       !by_name(&key, after + 1) ?
			       after + 1 :
			       NULL;
	if (!owners->count)
		return NULL;
	owner = bsearch(&key, owners->items, owners->count, sizeof(*owner),
			by_name);
	while (owner && owner > owners->items && !by_name(&key, owner - 1))
		owner--;
	return owner;
}

/* Verbs lists only the addresses on interfaces whose names begin so. */
static bool is_listed(const char *interface)
{
	struct span wanted = span_of(secure_getenv("FI_VERBS_IFACE"));

	return !strncmp(interface, wanted.text, wanted.len);
}

/* Of those that verbs lists, the first: getifaddrs() has IPv4's before IPv6's.
 */
static bool is_better_source(const struct nic *nic, const char *interface)
{
	return !nic->source.address.family ||
	       (is_listed(interface) && !is_listed(nic->source.interface));
}

static void add_address(struct reader *reader, const struct owner *owner,
			const struct subnet *subnet)
{
	enum address_kind kind =
		subnet->family == AF_INET ? ADDRESS_IPV4 : ADDRESS_IPV6;
	struct nic *nic = owner->nic;
	struct subnet *added =
		READER_PUSH(reader, nic->subnets, nic->subnet_count);

	if (added)
		*added = *subnet;
	if (nic->address < kind)
		nic->address = kind;
	if (!is_better_source(nic, owner->interface.name))
		return;
	nic->source = (struct source){*subnet, .ifindex = owner->ifindex};
	memcpy(nic->source.interface, owner->interface.name,
	       sizeof(nic->source.interface));
}

/* An interface's link comes before its addresses. */
static void add_entry(struct reader *reader, struct owner *owner,
		      const struct ifaddrs *entry)
{
	const struct sockaddr_ll *link = (const void *) entry->ifa_addr;
	struct subnet subnet;

	if (link && link->sll_family == AF_PACKET)
		owner->ifindex = link->sll_ifindex;
	else if (entry->ifa_flags & IFF_UP &&
		 subnet_of_sockaddr(entry->ifa_addr, entry->ifa_netmask,
				    &subnet))
		add_address(reader, owner, &subnet);
}

static void read_subnets(struct reader *reader, const struct owners *owners)
{
	struct ifaddrs *all;

	if (getifaddrs(&all)) {
		reader_note(reader, -errno);
		return;
	}
	for (size_t i = 0; i < reader->machine->nic_count; i++)
		if (!reader->machine->nics[i].inaccessible)
			reader->machine->nics[i].address = ADDRESS_NONE;

	for (const struct ifaddrs *ifa = all; ifa; ifa = ifa->ifa_next) {
		struct owner *owner = NULL;

		while ((owner = next_owner(owners, span_of(ifa->ifa_name),
					   owner)))
			add_entry(reader, owner, ifa);
	}
	freeifaddrs(all);
}

/* Only IPv4's: some clouds give every RDMA NIC a default route for IPv6. */
static void read_default_routes(struct reader *reader,
				const struct owners *owners)
{
	struct hops hops = netlink_default_hops(reader);

	for (size_t i = 0; i < owners->count; i++)
		if (hops_include(&hops, owners->items[i].ifindex))
			owners->items[i].nic->default_route = true;
	free(hops.ifindexes);
}

void read_addresses(struct reader *reader)
{
	const struct machine *machine = reader->machine;
	struct owners owners;

	read_virtual_interfaces(reader);
	owners = list_owners(reader);
	read_subnets(reader, &owners);
	read_default_routes(reader, &owners);
	free(owners.items);

	for (size_t i = 0; i < machine->nic_count; i++) {
		struct nic *nic = &machine->nics[i];

		for (size_t j = 0; nic->default_route && j < machine->nic_count;
		     j++)
			nic->shares_subnet |=
				!nics_share_phys_port(nic, &machine->nics[j]) &&
				nics_share_subnet(nic, &machine->nics[j]);
	}
}
