/* SPDX-License-Identifier: BSD-2-Clause */
/* NICs that are known only from a list: other providers' PCI devices. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "info/entry.h"
#include "info/info.h"

static bool is_foreign(const struct node *node, const struct fi_info *entry)
{
	return entry_pci_addr(entry) != PCI_NONE && !entry_nic(node, entry);
}

static struct nic describe(const struct fi_info *entry)
{
	const struct fi_link_attr *link = entry->nic->link_attr;
	struct nic nic = {
		.port = 1,
		.up = !link || link->state != FI_LINK_DOWN,
		.rate_mbps = link ? link->speed / BITS_PER_MEGABIT : 0,
		.addr = entry_pci_addr(entry),
		.physfn = entry_pci_addr(entry),
		.netdev_count = 1,
	};

	/* The address is unique, which a provider's own name need not be. */
	span_copy(span_of(pci_text(nic.addr).text), nic.name, sizeof(nic.name));
	span_copy(span_of(entry_device_name(entry)), nic.netdevs[0],
		  sizeof(nic.netdevs[0]));
	return nic;
}

static int add_nic_of(const struct fi_info *entry, const struct node *node,
		      struct node *view)
{
	const struct nic *known = entry_nic(node, entry);
	struct nic nic, *added;

	if (!known && entry_pci_addr(entry) == PCI_NONE)
		return 0;
	nic = known ? *known : describe(entry);
	if (node_nic(view, nic.name))
		return 0;
	added = ARRAY_PUSH(view->nics, view->nic_count);
	if (!added)
		return -FI_ENOMEM;
	*added = nic;
	node_sort(view);
	return 0;
}

int info_view_of_node(const struct fi_info *list, const struct node *node,
		      struct node *view)
{
	const struct fi_info *entry = list;
	int ret = 0;

	*view = *node;
	view->nics = NULL;
	view->nic_count = 0;

	while (entry && !is_foreign(node, entry))
		entry = entry->next;
	if (!entry)
		return 0;
	for (entry = list; entry && !ret; entry = entry->next)
		ret = add_nic_of(entry, node, view);
	return ret;
}
