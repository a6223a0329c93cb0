/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs' IP addresses, as verbs finds them, and the default route. */
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "read/net/interfaces.h"
#include "read/sysfs.h"

struct owner {
	struct interface interface; /* first, as the sort key */
	struct nic *nic;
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

		read_upper_interfaces(reader, nic);
		for (size_t j = 0; j < nic->interface_count; j++) {
			struct owner *owner =
				READER_PUSH(reader, owners.items, owners.count);

			if (owner)
				*owner =
					(struct owner){nic->interfaces[j], nic};
		}
	}
	if (owners.count)
		qsort(owners.items, owners.count, sizeof(struct owner),
		      by_name);
	return owners;
}

/* Walks the owners of an interface, or of an alias such as "ib0:1". */
static const struct owner *next_owner(const struct owners *owners,
				      struct span name,
				      const struct owner *after)
{
	const struct owner *owner;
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

static void add_address(struct reader *reader, struct nic *nic,
			const struct subnet *subnet)
{
	struct subnet *added =
		READER_PUSH(reader, nic->subnets, nic->subnet_count);

	if (added)
		*added = *subnet;
	if (nic->address != ADDRESS_IPV4)
		nic->address =
			subnet->family == AF_INET ? ADDRESS_IPV4 : ADDRESS_IPV6;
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
		const struct owner *owner = NULL;
		struct subnet subnet;

		if (!(ifa->ifa_flags & IFF_UP) ||
		    !subnet_of_sockaddr(ifa->ifa_addr, ifa->ifa_netmask,
					&subnet))
			continue;
		while ((owner = next_owner(owners, span_of(ifa->ifa_name),
					   owner)))
			add_address(reader, owner->nic, &subnet);
	}
	freeifaddrs(all);
}

/* Its fields are the interface, the destination, five others and the mask. */
static bool is_default_route(struct span line, struct span *interface)
{
	struct span fields[8];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!span_next(&line, " \t", &fields[i]))
			return false;
	*interface = fields[0];
	return span_is(fields[1], "00000000") && span_is(fields[7], "00000000");
}

/* Only IPv4's: some clouds give every RDMA NIC a default route for IPv6. */
static void read_default_routes(struct reader *reader,
				const struct owners *owners)
{
	struct span table, line, interface;
	char buf[4096];

	/* The table can be huge, but it begins with them. */
	table = sysfs_text(reader, buf, sizeof(buf), "/proc/net/route");
	while (span_next(&table, "\n", &line)) {
		const struct owner *owner = NULL;

		if (!is_default_route(line, &interface))
			continue;
		while ((owner = next_owner(owners, interface, owner)))
			owner->nic->default_route = true;
	}
}

static bool share_subnet(const struct nic *a, const struct nic *b)
{
	for (size_t i = 0; i < a->subnet_count; i++)
		for (size_t j = 0; j < b->subnet_count; j++)
			if (a->subnets[i].family == AF_INET &&
			    subnet_holds(&a->subnets[i], &b->subnets[j]))
				return true;
	return false;
}

void read_addresses(struct reader *reader)
{
	const struct machine *machine = reader->machine;
	struct owners owners = list_owners(reader);

	read_subnets(reader, &owners);
	read_default_routes(reader, &owners);
	free(owners.items);

	for (size_t i = 0; i < machine->nic_count; i++) {
		struct nic *nic = &machine->nics[i];

		for (size_t j = 0; nic->default_route && j < machine->nic_count;
		     j++)
			nic->shares_subnet |=
				!nics_share_phys_port(nic, &machine->nics[j]) &&
				share_subnet(nic, &machine->nics[j]);
	}
}
