/* SPDX-License-Identifier: BSD-2-Clause */
/* Each one's port, rate and PCI function, and whether we may open it. */
#include "read/net/interfaces.h"
#include "read/net/rdma.h"
#include "read/sysfs.h"

#define PORT SYS_RDMA "/%s/ports/%d"
#define SYS_UVERBS "/sys/class/infiniband_verbs"

/* A state that cannot be read must not cost a listed NIC its place. */
static bool port_is_up(struct reader *reader, const struct nic *nic, int port)
{
	char buf[32];
	struct span state = sysfs_text(reader, buf, sizeof(buf), PORT "/state",
				       nic->name, port);

	/* DOWN, INIT and ARMED */
	return !span_skip(&state, "1:") && !span_skip(&state, "2:") &&
	       !span_skip(&state, "3:");
}

/* Its first port is then the uplink, and the others stand for functions. */
static bool is_in_switchdev_mode(struct reader *reader, const struct nic *nic)
{
	struct dir_list names =
		sysfs_list(reader, SYS_RDMA "/%s/device/net", nic->name);
	bool found = false;
	char buf[8];

	for (size_t i = 0; i < names.count && !found; i++) {
		const char *name = names.entries[i]->d_name;
		struct span port =
			sysfs_text(reader, buf, sizeof(buf),
				   SYS_NET "/%s/phys_port_name", name);

		found = span_skip(&port, "pf") ||
			sysfs_text(reader, buf, sizeof(buf),
				   SYS_NET "/%s/phys_switch_id", name)
				.len;
	}
	sysfs_list_free(&names);
	return found;
}

static void choose_port(struct reader *reader, struct nic *nic)
{
	struct dir_list ports =
		sysfs_list(reader, SYS_RDMA "/%s/ports", nic->name);

	nic->up = !ports.count;
	for (size_t i = 0; i < ports.count && !nic->up; i++) {
		int port;

		if (i == 1 && is_in_switchdev_mode(reader, nic))
			break;
		if (!span_to_int(span_of(ports.entries[i]->d_name), &port))
			continue;
		nic->up = port_is_up(reader, nic, port);
		if (nic->up || !i)
			nic->port = port;
	}
	sysfs_list_free(&ports);
}

uint32_t rdma_later_ports(struct reader *reader, const struct nic *nic)
{
	uint32_t ports = 0;

	for (int port = nic->port + 1;
	     port <= NIC_MAX_PORTS &&
	     sysfs_exists(reader, PORT, nic->name, port);
	     port++)
		if (port_is_up(reader, nic, port))
			ports |= 1U << (port - 1);
	return ports && is_in_switchdev_mode(reader, nic) ? 0 : ports;
}

uint64_t rdma_gid_prefix(struct reader *reader, const struct nic *nic)
{
	uint64_t prefix = 0, group;
	struct span gid;
	char buf[48];

	gid = sysfs_text(reader, buf, sizeof(buf), PORT "/gids/0", nic->name,
			 nic->port);
	for (int i = 0; i < 4; i++) {
		if (!span_take_number(&gid, 16, UINT16_MAX, &group) ||
		    !span_skip(&gid, ":"))
			return 0;
		prefix = prefix << 16 | group;
	}
	return prefix;
}

static void read_port(struct reader *reader, struct nic *nic)
{
	struct span text;
	char buf[64];
	uint64_t mbps;

	text = sysfs_text(reader, buf, sizeof(buf), PORT "/rate", nic->name,
			  nic->port);
	if (span_take_thousandths(&text, &mbps) && span_skip(&text, " Gb") &&
	    mbps <= NIC_MAX_MBPS)
		nic->rate_mbps = mbps;

	text = sysfs_text(reader, buf, sizeof(buf), PORT "/link_layer",
			  nic->name, nic->port);
	for (enum link_layer layer = 0; layer < LINK_LAYER_COUNT; layer++)
		if (span_is(text, link_layer_names[layer]))
			nic->link_layer = layer;
}

static void read_nic(struct reader *reader, struct nic *nic)
{
	choose_port(reader, nic);
	read_port(reader, nic);
	nic->addr =
		sysfs_pci_ancestor(reader, SYS_RDMA "/%s/device", nic->name);
	read_interfaces(reader, nic);
}

static void set_all_inaccessible(struct machine *machine, bool inaccessible)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].inaccessible = inaccessible;
}

/*
 * A container's sysfs shows every NIC, but its /dev only those it was given.
 * A subnet management device has no uverbs file anywhere.
 */
static void mark_inaccessible(struct reader *reader)
{
	struct dir_list uverbs;

	if (!sysfs_exists(reader, "/dev/infiniband"))
		return;
	uverbs = sysfs_list(reader, SYS_UVERBS);
	set_all_inaccessible(reader->machine, uverbs.count);
	for (size_t i = 0; i < uverbs.count; i++) {
		const char *file = uverbs.entries[i]->d_name;
		char name[NIC_NAME_SIZE + 1];
		struct nic *nic;

		if (!sysfs_may_open(reader, "/dev/infiniband/%s", file))
			continue;
		sysfs_text(reader, name, sizeof(name), SYS_UVERBS "/%s/ibdev",
			   file);
		nic = machine_nic(reader->machine, name);

		if (nic) {
			nic->inaccessible = false;
		} else if (!name[0] ||
			   !sysfs_exists(reader, SYS_RDMA "/%s", name)) {
			/* Any NIC may be the one behind this file. */
			set_all_inaccessible(reader->machine, false);
			break;
		}
	}
	sysfs_list_free(&uverbs);
}

static bool is_there(struct reader *reader, const char *name,
		     rdma_test *is_ours)
{
	/* A container's copy of sysfs may have links that dangle. */
	return sysfs_exists(reader, SYS_RDMA "/%s", name) &&
	       is_ours(reader, name);
}

size_t rdma_count(struct reader *reader, rdma_test *is_ours, size_t enough)
{
	struct dir_list names = sysfs_list(reader, SYS_RDMA);
	size_t count = 0;

	for (size_t i = 0; i < names.count && count < enough; i++)
		count += is_there(reader, names.entries[i]->d_name, is_ours);
	sysfs_list_free(&names);
	return count;
}

void rdma_read(struct reader *reader, rdma_test *is_ours)
{
	struct dir_list names = sysfs_list(reader, SYS_RDMA);
	struct machine *machine = reader->machine;

	reader_need(reader, ARRAY_NEW(machine->nics, names.count));
	for (size_t i = 0; machine->nics && i < names.count; i++) {
		const char *name = names.entries[i]->d_name;

		if (is_there(reader, name, is_ours))
			machine->nics[machine->nic_count++] =
				nic_named(span_of(name));
	}
	sysfs_list_free(&names);
	machine_sort(machine);

	mark_inaccessible(reader);
	for (size_t i = 0; i < machine->nic_count; i++)
		read_nic(reader, &machine->nics[i]);
}
