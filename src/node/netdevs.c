/* SPDX-License-Identifier: BSD-2-Clause */
/* A NIC's network interfaces, and the bond that may lie behind them. */
#include <stdio.h>
#include <string.h>

#include "node/gather.h"
#include "node/sysfs.h"

/* VLAN on macvlan on bridge on bond is four. */
#define MAX_STACKED_NETDEVS 8

#define NETDEV_PATH_SIZE 64

static void add_netdev(struct nic *nic, const char *name)
{
	for (size_t i = 0; i < nic->netdev_count; i++)
		if (!strcmp(nic->netdevs[i], name))
			return;
	if (nic->netdev_count < NIC_MAX_NETDEVS)
		span_copy(span_of(name), nic->netdevs[nic->netdev_count++],
			  NETDEV_NAME_SIZE);
}

static bool read_netdev_name(char name[NETDEV_NAME_SIZE], const char *rdma,
			     const char *file)
{
	return sysfs_text(name, NETDEV_NAME_SIZE, SYS_RDMA "/%s/%s", rdma, file)
		       .len &&
	       sysfs_exists(SYS_NET "/%s", name);
}

/* The port's interface in this network namespace; empty if it has none. */
static int find_port_netdev(const struct nic *nic, char name[NETDEV_NAME_SIZE])
{
	char file[NETDEV_PATH_SIZE];
	struct dir_list slots;
	bool found = false;
	int ret;

	if (nic->addr == PCI_NONE &&
	    read_netdev_name(name, nic->name, "parent"))
		return 0;

	/* The GID table has gaps, and an empty slot fails to read. */
	ret = sysfs_list(&slots, SYS_RDMA "/%s/ports/%d/gid_attrs/ndevs",
			 nic->name, nic->port);
	for (size_t i = 0; i < slots.count && !found; i++) {
		snprintf(file, sizeof(file), "ports/%d/gid_attrs/ndevs/%.16s",
			 nic->port, slots.entries[i]->d_name);
		found = read_netdev_name(name, nic->name, file);
	}
	sysfs_list_free(&slots);
	if (!found)
		name[0] = '\0';
	return ret;
}

static bool is_bond(const char *name)
{
	return sysfs_exists(SYS_NET "/%s/bonding", name);
}

/* Appends the interfaces that name's links of one kind lead to. */
static int add_linked(const char *name, const char *prefix,
		      char stack[][NETDEV_NAME_SIZE], size_t *count)
{
	struct dir_list files;
	int ret = sysfs_list(&files, SYS_NET "/%s", name);

	for (size_t i = 0; i < files.count && *count < MAX_STACKED_NETDEVS;
	     i++) {
		struct span file = span_of(files.entries[i]->d_name);

		if (span_skip(&file, prefix))
			span_copy(file, stack[(*count)++], NETDEV_NAME_SIZE);
	}
	sysfs_list_free(&files);
	return ret;
}

/* Goes down through VLANs and the like to a bond or a physical interface. */
static int descend(char name[NETDEV_NAME_SIZE])
{
	char stack[MAX_STACKED_NETDEVS][NETDEV_NAME_SIZE];
	size_t count = 1;
	int ret = 0;

	memcpy(stack[0], name, NETDEV_NAME_SIZE);
	for (size_t i = 0; !ret && i < count; i++) {
		if (is_bond(stack[i]) ||
		    sysfs_exists(SYS_NET "/%s/device", stack[i])) {
			memcpy(name, stack[i], NETDEV_NAME_SIZE);
			break;
		}
		ret = add_linked(stack[i], "lower_", stack, &count);
	}
	return ret;
}

/* A GID table may name a member rather than the bond above it. */
static int climb_to_bond(char name[NETDEV_NAME_SIZE])
{
	char uppers[MAX_STACKED_NETDEVS][NETDEV_NAME_SIZE];
	size_t count = 0;
	int ret;

	if (!sysfs_exists(SYS_NET "/%s/master/bonding", name))
		return 0;
	ret = add_linked(name, "upper_", uppers, &count);
	for (size_t i = 0; i < count; i++)
		if (is_bond(uppers[i]))
			memcpy(name, uppers[i], NETDEV_NAME_SIZE);
	return ret;
}

static int read_member(const struct nic *nic, struct bond *bond,
		       struct bond_member *member)
{
	struct dir_list rdma;
	struct span status;
	char buf[16];
	int ret;

	status = sysfs_text(buf, sizeof(buf),
			    SYS_NET "/%s/bonding_slave/mii_status",
			    member->name);
	member->up = !span_is(status, "down");

	ret = sysfs_list(&rdma, SYS_NET "/%s/device/infiniband", member->name);
	for (size_t i = 0; i < rdma.count; i++)
		if (strcmp(rdma.entries[i]->d_name, nic->name) != 0)
			bond->shared = true;
	sysfs_list_free(&rdma);
	return ret;
}

/*
 * A GID table can name an interface of another network namespace, whose name
 * means something else here: a bond of other cards is not this NIC's.
 */
static bool is_own_bond(const struct nic *nic, const struct bond *bond)
{
	bool on_other_card = false;

	for (size_t i = 0; i < bond->member_count; i++) {
		pci_addr_t addr = sysfs_pci_ancestor(SYS_NET "/%s/device",
						     bond->members[i].name);

		if (pci_card(addr) == pci_card(nic->addr))
			return true;
		on_other_card |= addr != PCI_NONE;
	}
	return !on_other_card;
}

static int read_bond(struct nic *nic, const char *name)
{
	char buf[BOND_MAX_MEMBERS * NETDEV_NAME_SIZE];
	struct span names, member;
	struct bond bond = {0};
	int speed, ret = 0;

	names = sysfs_text(buf, sizeof(buf), SYS_NET "/%s/bonding/slaves",
			   name);
	while (!ret && bond.member_count < BOND_MAX_MEMBERS &&
	       span_next(&names, " ", &member)) {
		struct bond_member *next = &bond.members[bond.member_count++];

		span_copy(member, next->name, sizeof(next->name));
		ret = read_member(nic, &bond, next);
	}
	if (nic->addr == PCI_NONE)
		nic->addr = sysfs_pci_ancestor(SYS_NET "/%s/device",
					       bond.members[0].name);
	if (ret || !is_own_bond(nic, &bond))
		return ret;

	/* The kernel totals the members that can transmit now. */
	speed = sysfs_int(SYS_NET "/%s/speed", name);
	if (speed > 0 && speed != UINT16_MAX && speed <= NIC_MAX_MBPS)
		bond.mbps = (uint64_t) speed;

	span_copy(span_of(name), bond.name, sizeof(bond.name));
	nic->bond = bond;
	add_netdev(nic, name);
	for (size_t i = 0; i < bond.member_count && !bond.shared; i++)
		add_netdev(nic, bond.members[i].name);
	return 0;
}

static int follow_port_netdev(struct nic *nic)
{
	char name[NETDEV_NAME_SIZE];
	int ret = find_port_netdev(nic, name);

	if (ret || !name[0])
		return ret;
	add_netdev(nic, name);

	ret = descend(name);
	if (!ret && nic->addr != PCI_NONE)
		ret = climb_to_bond(name);
	if (ret)
		return ret;
	if (is_bond(name))
		return read_bond(nic, name);

	/* A software device is as near as the interface that it runs on. */
	if (nic->addr == PCI_NONE)
		nic->addr = sysfs_pci_ancestor(SYS_NET "/%s/device", name);
	return 0;
}

int gather_netdevs(struct nic *nic)
{
	struct dir_list own;
	int ret;

	/* The long GID tables of InfiniBand and of others' NICs tell us
	 * nothing. */
	if (nic->link_layer != LINK_INFINIBAND && !nic->withheld) {
		ret = follow_port_netdev(nic);
		if (ret)
			return ret;
	}

	ret = sysfs_list(&own, SYS_RDMA "/%s/device/net", nic->name);
	for (size_t i = 0; i < own.count; i++)
		add_netdev(nic, own.entries[i]->d_name);
	sysfs_list_free(&own);
	return ret;
}
