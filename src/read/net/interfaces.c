/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "read/net/interfaces.h"
#include "read/sysfs.h"

#define SYS_VIRTUAL_NET "/sys/devices/virtual/net"
#define GID_INTERFACE SYS_RDMA "/%s/ports/%d/gid_attrs/ndevs/%d"

/* A GID table has gaps, and then hundreds of empty slots. */
#define MAX_GID_GAP 16

/* VLAN on macvlan on bridge on bond is four. */
#define MAX_STACKED_INTERFACES 8

void interface_add(struct reader *reader, struct nic *nic, struct span name)
{
	struct interface interface, *added;

	span_copy(name, interface.name, sizeof(interface.name));
	if (nic_has_interface(nic, interface.name))
		return;
	added = READER_PUSH(reader, nic->interfaces, nic->interface_count);
	if (added)
		*added = interface;
}

static pci_addr_t function_of(struct reader *reader, const char *interface)
{
	return sysfs_pci_ancestor(reader, SYS_NET "/%s/device", interface);
}

uint64_t interface_mbps(struct reader *reader, const char *interface)
{
	int speed = sysfs_int(reader, SYS_NET "/%s/speed", interface);

	return speed > 0 && speed != UINT16_MAX && speed <= NIC_MAX_MBPS ?
		       (uint64_t) speed :
		       0;
}

int interface_sysctl(struct reader *reader, const char *interface,
		     const char *name)
{
	return sysfs_int(reader, "/proc/sys/net/ipv4/conf/%s/%s", interface,
			 name);
}

/* Moves to the first interface that a link of one kind leads to. */
static bool follow(struct reader *reader, struct interface *interface,
		   const char *prefix)
{
	struct dir_list files =
		sysfs_list(reader, SYS_NET "/%s", interface->name);
	bool found = false;

	for (size_t i = 0; i < files.count && !found; i++) {
		struct span file = span_of(files.entries[i]->d_name);

		found = span_skip(&file, prefix);
		if (found)
			span_copy(file, interface->name,
				  sizeof(interface->name));
	}
	sysfs_list_free(&files);
	return found;
}

/* Goes down through VLANs and the like, to a bond if it returns true. */
static bool descend(struct reader *reader, struct interface *interface)
{
	for (int depth = 0; depth < MAX_STACKED_INTERFACES; depth++) {
		if (sysfs_exists(reader, SYS_NET "/%s/device", interface->name))
			break;
		if (sysfs_exists(reader, SYS_NET "/%s/bonding",
				 interface->name))
			return true;
		if (!follow(reader, interface, "lower_"))
			break;
	}
	return false;
}

static bool climb_to_bond(struct reader *reader, struct interface *interface)
{
	struct span link;
	char buf[256];

	if (!sysfs_exists(reader, SYS_NET "/%s/master/bonding",
			  interface->name))
		return false;
	link = sysfs_link(reader, buf, sizeof(buf), SYS_NET "/%s/master",
			  interface->name);
	if (link.len)
		span_copy(sysfs_last_name_in(link), interface->name,
			  sizeof(interface->name));
	return link.len;
}

static void read_member(struct reader *reader, struct nic *nic,
			struct bond_member *member)
{
	struct dir_list rdma = sysfs_list(
		reader, SYS_NET "/%s/device/infiniband", member->name);
	char buf[16];

	member->up = !span_is(sysfs_text(reader, buf, sizeof(buf),
					 SYS_NET "/%s/bonding_slave/mii_status",
					 member->name),
			      "down");
	for (size_t i = 0; i < rdma.count; i++)
		if (strcmp(rdma.entries[i]->d_name, nic->name) != 0)
			nic->bond.shared = true;
	sysfs_list_free(&rdma);
}

static void read_bond(struct reader *reader, struct nic *nic, const char *name)
{
	struct file_text slaves =
		sysfs_whole(reader, SYS_NET "/%s/bonding/slaves", name);
	struct span names = file_span(slaves), next;
	struct bond *bond = &nic->bond;

	while (span_next(&names, " \n", &next)) {
		struct bond_member *member =
			READER_PUSH(reader, bond->members, bond->member_count);

		if (!member)
			break;
		span_copy(next, member->name, sizeof(member->name));
		read_member(reader, nic, member);
	}
	free(slaves.data);

	/* The kernel totals the members that can transmit now. */
	bond->mbps = interface_mbps(reader, name);
	span_copy(span_of(name), bond->name, sizeof(bond->name));
	interface_add(reader, nic, span_of(name));
	for (size_t i = 0; i < bond->member_count && !bond->shared; i++)
		interface_add(reader, nic, span_of(bond->members[i].name));
}

/* Whether a GID slot is in use; the name is empty if we have no such thing. */
static bool read_gid_slot(struct reader *reader, const struct nic *nic,
			  int slot, struct interface *interface)
{
	if (!sysfs_text(reader, interface->name, sizeof(interface->name),
			GID_INTERFACE, nic->name, nic->port, slot)
		     .len)
		return false;
	if (!sysfs_exists(reader, SYS_NET "/%s", interface->name))
		interface->name[0] = '\0';
	return true;
}

/*
 * A GID table can name an interface of another network namespace, whose name
 * means something else here: one on another card is not this NIC's.
 */
static bool is_on_other_card(struct reader *reader, const struct nic *nic,
			     struct interface interface)
{
	pci_addr_t addr;

	if (descend(reader, &interface))
		follow(reader, &interface, "lower_");
	addr = function_of(reader, interface.name);
	return nic->addr != PCI_NONE && addr != PCI_NONE &&
	       pci_card(addr) != pci_card(nic->addr);
}

/* Reads until a long gap, and returns the slot after it. */
static int add_interfaces_of_gids(struct reader *reader, struct nic *nic,
				  int slot)
{
	struct interface interface;

	for (int gap = 0; gap < MAX_GID_GAP; slot++) {
		gap = read_gid_slot(reader, nic, slot, &interface) ? 0 :
								     gap + 1;
		if (interface.name[0] &&
		    !nic_has_interface(nic, interface.name) &&
		    !is_on_other_card(reader, nic, interface))
			interface_add(reader, nic, span_of(interface.name));
	}
	return slot;
}

/* Of a function's several interfaces, the port's is the one with its number. */
static void add_interfaces_of_function(struct reader *reader, struct nic *nic)
{
	struct dir_list own = sysfs_list(reader, "device/net");
	struct interface first;

	if (own.count > 1 && nic->link_layer != LINK_INFINIBAND &&
	    read_gid_slot(reader, nic, 0, &first) && first.name[0] &&
	    !is_on_other_card(reader, nic, first))
		interface_add(reader, nic, span_of(first.name));
	for (size_t i = 0;
	     own.count > 1 && !nic->interface_count && i < own.count; i++)
		if (sysfs_int(reader, SYS_NET "/%s/dev_port",
			      own.entries[i]->d_name) == nic->port - 1)
			interface_add(reader, nic,
				      span_of(own.entries[i]->d_name));
	for (size_t i = 0; i < own.count; i++)
		interface_add(reader, nic, span_of(own.entries[i]->d_name));
	sysfs_list_free(&own);
}

/* Soft-RoCE names its interface, and for siw the GID table does. */
static void add_interface_of_software(struct reader *reader, struct nic *nic)
{
	struct interface parent;
	struct span name =
		sysfs_text(reader, parent.name, sizeof(parent.name), "parent");

	if (name.len && sysfs_exists(reader, SYS_NET "/%s", parent.name))
		interface_add(reader, nic, name);
	else
		add_interfaces_of_gids(reader, nic, 0);
}

/* A bond is the interface that people know the NIC by. */
static void put_first(struct nic *nic, const char *name)
{
	for (size_t i = 1; i < nic->interface_count; i++) {
		struct interface moved = nic->interfaces[i];

		if (!strcmp(moved.name, name)) {
			memmove(nic->interfaces + 1, nic->interfaces,
				i * sizeof(moved));
			nic->interfaces[0] = moved;
		}
	}
}

/*
 * The kernel's rates lag behind Ethernet's.  For a link mode that it lacks, a
 * driver gives the nearest that it has, or a placeholder.
 */
static bool rate_may_be_false(uint64_t mbps)
{
	return mbps == 10000 || mbps == PLACEHOLDER_MBPS || mbps == 100000 ||
	       mbps == 400000;
}

void read_interfaces(struct reader *reader, struct nic *nic)
{
	bool is_software = nic->addr == PCI_NONE;
	struct interface port, bond;
	bool port_is_bond;

	nic->is_software = is_software && nic->link_layer != LINK_INFINIBAND;
	if (nic->is_software)
		add_interface_of_software(reader, nic);
	else
		add_interfaces_of_function(reader, nic);
	if (!nic->interface_count || nic->link_layer == LINK_INFINIBAND ||
	    nic->inaccessible)
		return;

	port = nic->interfaces[0];
	port_is_bond = descend(reader, &port);
	bond = port;
	if (port_is_bond || (!is_software && climb_to_bond(reader, &bond))) {
		read_bond(reader, nic, bond.name);
		if (!is_software)
			put_first(nic, bond.name);
	}

	/* A software device is as near as the interface that it runs on. */
	if (is_software)
		nic->addr =
			function_of(reader, nic->bond.member_count ?
						    nic->bond.members[0].name :
						    port.name);

	if (rate_may_be_false(nic->rate_mbps) && !port_is_bond)
		nic->interface_mbps = interface_mbps(reader, port.name);
}

static bool lacks_interface(const struct nic *nic)
{
	return !nic->interface_count && !nic->inaccessible &&
	       nic->link_layer != LINK_INFINIBAND;
}

static bool is_claimed(const struct machine *machine, const char *interface)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_has_interface(&machine->nics[i], interface))
			return true;
	return !strcmp(interface, "lo");
}

static bool has_unclaimed_interface(struct reader *reader)
{
	struct dir_list names = sysfs_list_unsorted(reader, SYS_NET);
	bool found = false;

	for (size_t i = 0; i < names.count && !found; i++)
		found = !is_claimed(reader->machine, names.entries[i]->d_name);
	sysfs_list_free(&names);
	return found;
}

/*
 * Other pods' slots may come first, and look empty.  But a whole table is too
 * dear for each of a host's virtual functions, and for NICs that are no use.
 */
static bool is_worth_whole_table(struct reader *reader, const struct nic *nic)
{
	return lacks_interface(nic) && nic->up && !nic->not_in_provider &&
	       nic->physfn == nic->addr && has_unclaimed_interface(reader);
}

/* A pod's macvlan is linked to nothing in the pod, but a GID names it. */
static void read_pod_interfaces(struct reader *reader)
{
	struct nic *nics = reader->machine->nics;
	struct nic *end = nics + reader->machine->nic_count;

	for (struct nic *nic = nics; nic < end; nic++)
		if (lacks_interface(nic))
			add_interfaces_of_gids(reader, nic, 0);
	for (struct nic *nic = nics; nic < end; nic++) {
		int slot = MAX_GID_GAP;

		if (!is_worth_whole_table(reader, nic))
			continue;
		while (!nic->interface_count &&
		       sysfs_exists(reader, GID_INTERFACE, nic->name, nic->port,
				    slot))
			slot = add_interfaces_of_gids(reader, nic, slot);
	}
}

static void add_upper_interfaces(struct reader *reader, struct nic *nic)
{
	for (size_t i = 0; i < nic->interface_count; i++) {
		struct dir_list files = sysfs_list(reader, SYS_NET "/%s",
						   nic->interfaces[i].name);

		for (size_t j = 0; j < files.count; j++) {
			struct span file = span_of(files.entries[j]->d_name);

			if (span_skip(&file, "upper_"))
				interface_add(reader, nic, file);
		}
		sysfs_list_free(&files);
	}
}

static bool has_virtual_interface(struct reader *reader)
{
	struct dir_list names = sysfs_list_unsorted(reader, SYS_VIRTUAL_NET);
	bool found = false;

	for (size_t i = 0; i < names.count; i++)
		found |= strcmp(names.entries[i]->d_name, "lo") != 0;
	sysfs_list_free(&names);
	return found;
}

void read_virtual_interfaces(struct reader *reader)
{
	const struct machine *machine = reader->machine;

	read_pod_interfaces(reader);

	/* Many a compute node has only lo, which spares a folder for each NIC.
	 */
	if (!has_virtual_interface(reader))
		return;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (!machine->nics[i].inaccessible)
			add_upper_interfaces(reader, &machine->nics[i]);
}
