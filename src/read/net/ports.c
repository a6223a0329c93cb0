/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/interfaces.h"
#include "read/net/ports.h"
#include "read/net/rdma.h"
#include "read/sysfs.h"

#define MIN_RDMA_MTU 256
#define MAX_RDMA_MTU 4096
#define ROCE_HEADER_SIZE 96

/* As the kernel derives it.  Sysfs does not show an InfiniBand port's. */
static unsigned int read_mtu(struct reader *reader, const struct nic *nic)
{
	int room;

	if (nic->link_layer != LINK_ETHERNET || !nic->interface_count)
		return 0;
	room = sysfs_int(reader, SYS_NET "/%s/mtu", nic->interfaces->name) -
	       (nic->is_iwarp ? 0 : ROCE_HEADER_SIZE);
	for (int mtu = MAX_RDMA_MTU; mtu >= MIN_RDMA_MTU; mtu /= 2)
		if (mtu <= room)
			return (unsigned int) mtu;
	return 0;
}

/* The kernel takes the greater of the interface's value and that of "all". */
static int read_sysctl(struct reader *reader, const struct nic *nic,
		       const char *name)
{
	int all = interface_sysctl(reader, "all", name);
	int own = interface_sysctl(reader, nic->source.interface, name);

	return all > own ? all : own;
}

/* arp_ignore=3 leaves out only the addresses of host scope. */
static bool answers_any_arp(struct reader *reader, const struct nic *nic)
{
	int ignore;

	if (nic->source.address.family != AF_INET)
		return false;
	ignore = read_sysctl(reader, nic, "arp_ignore");
	return (ignore == 0 || ignore == 3) &&
	       !read_sysctl(reader, nic, "arp_filter");
}

static void read_bond_health(struct reader *reader, struct bond *bond)
{
	char buf[32];
	struct span mode = sysfs_text(reader, buf, sizeof(buf),
				      SYS_NET "/%s/bonding/mode", bond->name);

	bond->is_802_3ad = span_skip(&mode, "802.3ad");
	for (size_t i = 0; i < bond->member_count; i++)
		bond->members[i].mbps =
			interface_mbps(reader, bond->members[i].name);
}

static uint32_t read_active_ports(struct reader *reader, const struct nic *nic)
{
	uint32_t ports = 0;

	for (int port = nic->up ? nic->port : 0; port;
	     port = rdma_next_active_port(reader, port))
		ports |= 1U << (port - 1);
	return ports;
}

void read_port_health(struct reader *reader, struct nic *nic)
{
	struct span type;
	char buf[32];

	sysfs_enter(reader, SYS_RDMA "/%s", nic->name);
	type = sysfs_text(reader, buf, sizeof(buf), "node_type");
	nic->active_ports = read_active_ports(reader, nic);
	sysfs_leave(reader);

	/* A NIC that is no RDMA device has none of the rest. */
	if (!type.len)
		return;
	nic->is_iwarp = span_skip(&type, "4:");
	if (nic->bond.name[0])
		read_bond_health(reader, &nic->bond);
	nic->mtu = read_mtu(reader, nic);
	nic->answers_any_arp = answers_any_arp(reader, nic);
}
