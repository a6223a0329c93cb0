/* SPDX-License-Identifier: BSD-2-Clause */
/* The RDMA devices: port, rate, PCI function, and whether we may open them. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "node/gather.h"
#include "node/sysfs.h"

#define PORT SYS_RDMA "/%s/ports/%d"
#define SYS_UVERBS "/sys/class/infiniband_verbs"

/* A state that cannot be read must not cost a listed NIC its place. */
static bool port_is_up(const char *name, int port)
{
	char buf[32];
	struct span state =
		sysfs_text(buf, sizeof(buf), PORT "/state", name, port);

	/* DOWN, INIT and ARMED */
	return !span_skip(&state, "1:") && !span_skip(&state, "2:") &&
	       !span_skip(&state, "3:");
}

static int choose_port(struct nic *nic)
{
	struct dir_list ports;
	int ret = sysfs_list(&ports, SYS_RDMA "/%s/ports", nic->name);

	nic->port = 1;
	nic->up = !ports.count;
	for (size_t i = 0; i < ports.count && !nic->up; i++) {
		int port;

		if (!span_to_int(span_of(ports.entries[i]->d_name), &port))
			continue;
		nic->up = port_is_up(nic->name, port);
		if (nic->up || !i)
			nic->port = port;
	}
	sysfs_list_free(&ports);
	return ret;
}

static void read_port(struct nic *nic)
{
	struct span text;
	char buf[64];
	uint64_t mbps;

	text = sysfs_text(buf, sizeof(buf), PORT "/rate", nic->name, nic->port);
	if (span_take_thousandths(&text, &mbps) && span_skip(&text, " Gb") &&
	    mbps <= NIC_MAX_MBPS)
		nic->rate_mbps = mbps;

	text = sysfs_text(buf, sizeof(buf), PORT "/link_layer", nic->name,
			  nic->port);
	for (enum link_layer layer = 0; layer < LINK_LAYER_COUNT; layer++)
		if (span_is(text, link_layer_names[layer]))
			nic->link_layer = layer;
}

static int read_nic(struct nic *nic)
{
	int ret = choose_port(nic);

	if (ret)
		return ret;
	read_port(nic);

	nic->addr = sysfs_pci_ancestor(SYS_RDMA "/%s/device", nic->name);
	ret = gather_netdevs(nic);

	nic->physfn = sysfs_pci_ancestor(SYS_PCI "/%s/physfn",
					 pci_text(nic->addr).text);
	if (nic->physfn == PCI_NONE)
		nic->physfn = nic->addr;
	nic->link = sysfs_pcie_link(nic->physfn, "current");
	return ret;
}

static void set_all_withheld(struct node *node, bool withheld)
{
	for (size_t i = 0; i < node->nic_count; i++)
		node->nics[i].withheld = withheld;
}

/*
 * A container's sysfs shows every NIC, but its /dev only those it was given.
 * A subnet management device has no uverbs file anywhere.
 */
static int mark_withheld(struct node *node)
{
	struct dir_list uverbs;
	int ret;

	if (!sysfs_exists("/dev/infiniband"))
		return 0;
	ret = sysfs_list(&uverbs, SYS_UVERBS);
	set_all_withheld(node, uverbs.count);
	for (size_t i = 0; i < uverbs.count; i++) {
		const char *file = uverbs.entries[i]->d_name;
		char name[NIC_NAME_SIZE + 1];
		const struct nic *nic;

		if (!sysfs_may_open("/dev/infiniband/%s", file))
			continue;
		sysfs_text(name, sizeof(name), SYS_UVERBS "/%s/ibdev", file);
		nic = node_nic(node, name);

		/* Any NIC may be the one behind this file. */
		if (!nic) {
			set_all_withheld(node, false);
			break;
		}
		node->nics[nic - node->nics].withheld = false;
	}
	sysfs_list_free(&uverbs);
	return ret;
}

int gather_nics(struct node *node)
{
	struct dir_list names;
	int ret = sysfs_list(&names, SYS_RDMA);

	if (names.count) {
		node->nics = calloc(names.count, sizeof(*node->nics));
		if (!node->nics)
			ret = -FI_ENOMEM;
	}
	for (size_t i = 0; !ret && i < names.count; i++)
		span_copy(span_of(names.entries[i]->d_name),
			  node->nics[node->nic_count++].name, NIC_NAME_SIZE);
	sysfs_list_free(&names);
	node_sort(node);

	if (!ret)
		ret = mark_withheld(node);
	for (size_t i = 0; !ret && i < node->nic_count; i++)
		ret = read_nic(&node->nics[i]);
	return ret;
}
