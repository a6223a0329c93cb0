/* SPDX-License-Identifier: BSD-2-Clause */
/* Each one's port, rate and PCI function, and whether we may open it. */
#include "read/net/interfaces.h"
#include "read/net/rdma.h"
#include "read/sysfs.h"

#define SYS_UVERBS "/sys/class/infiniband_verbs"

/* A state that cannot be read must not cost a listed NIC its place. */
static bool port_is_up(struct reader *reader, int port)
{
	char buf[32];
	struct span state =
		sysfs_text(reader, buf, sizeof(buf), "ports/%d/state", port);

	/* DOWN, INIT and ARMED */
	return !span_skip(&state, "1:") && !span_skip(&state, "2:") &&
	       !span_skip(&state, "3:");
}

/* Its first port is then the uplink, and the others stand for functions. */
static bool is_in_switchdev_mode(struct reader *reader)
{
	struct dir_list names = sysfs_list(reader, "device/net");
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

int rdma_next_active_port(struct reader *reader, int port)
{
	while (++port <= NIC_MAX_PORTS &&
	       sysfs_exists(reader, "ports/%d", port)) {
		if (port == 2 && is_in_switchdev_mode(reader))
			break;
		if (port_is_up(reader, port))
			return port;
	}
	return 0;
}

/* The first four groups of a GID, which verbs also takes as the fabric. */
static uint64_t read_gid_prefix(struct reader *reader, int port)
{
	uint64_t prefix = 0, group;
	struct span gid;
	char buf[48];

	gid = sysfs_text(reader, buf, sizeof(buf), "ports/%d/gids/0", port);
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

	text = sysfs_text(reader, buf, sizeof(buf), "ports/%d/rate", nic->port);
	if (span_take_thousandths(&text, &mbps) && span_skip(&text, " Gb") &&
	    mbps <= NIC_MAX_MBPS)
		nic->rate_mbps = mbps;

	text = sysfs_text(reader, buf, sizeof(buf), "ports/%d/link_layer",
			  nic->port);
	for (enum link_layer layer = 0; layer < LINK_LAYER_COUNT; layer++)
		if (span_is(text, link_layer_names[layer]))
			nic->link_layer = layer;
	if (nic->link_layer == LINK_INFINIBAND)
		nic->gid_prefix = read_gid_prefix(reader, nic->port);
}

/* Its class link names the function, unless the device is a virtual one. */
static pci_addr_t find_function(struct reader *reader, const struct nic *nic)
{
	char buf[SHORT_PATH_SIZE];
	pci_addr_t addr = sysfs_last_pci_in(sysfs_link(
		reader, buf, sizeof(buf), SYS_RDMA "/%s", nic->name));

	return addr != PCI_NONE ?
		       addr :
		       sysfs_pci_ancestor(reader, SYS_RDMA "/%s/device",
					  nic->name);
}

static void read_nic(struct reader *reader, struct nic *nic)
{
	int port = port_is_up(reader, 1) ? 1 : rdma_next_active_port(reader, 1);

	nic->up = port;
	nic->port = port ? port : 1;
	read_port(reader, nic);
	nic->addr = find_function(reader, nic);
	read_interfaces(reader, nic);
}

static void set_all_inaccessible(struct machine *machine, bool inaccessible)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].inaccessible = inaccessible;
}

static bool may_open_all(struct reader *reader, const struct dir_list *uverbs)
{
	size_t count = 0;

	for (size_t i = 0; i < uverbs->count; i++)
		count += sysfs_may_open(reader, "/dev/infiniband/%s",
					uverbs->entries[i]->d_name);
	return count == reader->machine->nic_count;
}

static void mark_by_uverbs(struct reader *reader, struct dir_list uverbs)
{
	set_all_inaccessible(reader->machine, true);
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
}

/*
 * A container's sysfs shows every NIC, but its /dev only those it was given.
 * A subnet management device has no uverbs file anywhere.
 */
static void mark_inaccessible(struct reader *reader)
{
	struct dir_list uverbs = sysfs_list_unsorted(reader, SYS_UVERBS);

	if (uverbs.count && !may_open_all(reader, &uverbs))
		mark_by_uverbs(reader, uverbs);
	sysfs_list_free(&uverbs);
}

/* A container's copy of sysfs may have links that dangle. */
static bool enter_if_ours(struct reader *reader, const char *name,
			  rdma_test *is_ours)
{
	return sysfs_enter(reader, SYS_RDMA "/%s", name) && is_ours(reader);
}

size_t rdma_count(struct reader *reader, rdma_test *is_ours, size_t enough)
{
	struct dir_list names = sysfs_list_unsorted(reader, SYS_RDMA);
	size_t count = 0;

	for (size_t i = 0; i < names.count && count < enough; i++) {
		count += enter_if_ours(reader, names.entries[i]->d_name,
				       is_ours);
		sysfs_leave(reader);
	}
	sysfs_list_free(&names);
	return count;
}

void rdma_read(struct reader *reader, rdma_test *is_ours)
{
	struct dir_list names = sysfs_list_unsorted(reader, SYS_RDMA);
	struct machine *machine = reader->machine;
	size_t kept = 0;

	reader_need(reader, ARRAY_NEW(machine->nics, names.count));
	for (size_t i = 0; machine->nics && i < names.count; i++)
		machine->nics[machine->nic_count++] =
			nic_named(span_of(names.entries[i]->d_name));
	sysfs_list_free(&names);
	machine_sort(machine);
	mark_inaccessible(reader);

	for (size_t i = 0; i < machine->nic_count; i++) {
		struct nic nic = machine->nics[i];

		if (enter_if_ours(reader, nic.name, is_ours)) {
			read_nic(reader, &nic);
			machine->nics[kept++] = nic;
		}
		sysfs_leave(reader);
	}
	machine->nic_count = kept;
}
