/* SPDX-License-Identifier: BSD-2-Clause */
/* HPE's Slingshot NICs, whose state and speed are those of their interfaces. */
#include "read/net/interfaces.h"
#include "read/net/kinds.h"
#include "read/sysfs.h"

#define SYS_CXI "/sys/class/cxi"

size_t cxi_count(struct reader *reader, size_t enough)
{
	struct dir_list names = sysfs_list(reader, SYS_CXI);
	size_t count = names.count < enough ? names.count : enough;

	sysfs_list_free(&names);
	return count;
}

static void read_nic(struct reader *reader, struct nic *nic)
{
	struct dir_list names =
		sysfs_list(reader, SYS_CXI "/%s/device/net", nic->name);
	char buf[16];

	nic->link_layer = LINK_ETHERNET;
	nic->addr = sysfs_pci_ancestor(reader, SYS_CXI "/%s/device", nic->name);
	for (size_t i = 0; i < names.count; i++)
		interface_add(reader, nic, span_of(names.entries[i]->d_name));
	sysfs_list_free(&names);

	/* A container may have the NIC without its interface. */
	if (!nic->interface_count)
		return;
	nic->up = !span_is(sysfs_text(reader, buf, sizeof(buf),
				      SYS_NET "/%s/operstate",
				      nic->interfaces->name),
			   "down");
	nic->rate_mbps = interface_mbps(reader, nic->interfaces->name);
}

void cxi_read(struct reader *reader)
{
	struct dir_list names = sysfs_list(reader, SYS_CXI);
	struct machine *machine = reader->machine;
	bool has_device_nodes = false;

	reader_need(reader, ARRAY_NEW(machine->nics, names.count));
	for (size_t i = 0; machine->nics && i < names.count; i++) {
		const char *name = names.entries[i]->d_name;
		struct nic *nic = &machine->nics[machine->nic_count];

		if (!sysfs_exists(reader, SYS_CXI "/%s", name))
			continue;
		*nic = nic_named(span_of(name));
		machine->nic_count++;
		read_nic(reader, nic);
		has_device_nodes |= sysfs_exists(reader, "/dev/%s", name);
	}
	sysfs_list_free(&names);
	machine_sort(machine);

	for (size_t i = 0; has_device_nodes && i < machine->nic_count; i++)
		machine->nics[i].inaccessible = !sysfs_may_open(
			reader, "/dev/%s", machine->nics[i].name);
}
