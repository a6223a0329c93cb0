/* SPDX-License-Identifier: BSD-2-Clause */
/* What a list tells of the NICs: which are offered, and other providers'. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "core/entry.h"
#include "core/info.h"

/* Verbs keeps a datagram entry even for a NIC outside FI_VERBS_IFACE. */
static bool is_datagram(const struct fi_info *entry)
{
	return entry->ep_attr && (entry->ep_attr->type == FI_EP_DGRAM ||
				  entry->ep_attr->protocol == FI_PROTO_RXD);
}

/* Returns whether it found a usable NIC. */
static bool mark_offered(const struct fi_info *list, struct machine *machine,
			 bool datagrams)
{
	struct entry_finder finder = {.machine = machine};
	bool found = false;

	for (const struct fi_info *entry = list; entry; entry = entry->next) {
		const struct nic *nic = entry_find_nic(&finder, entry);

		if (nic && is_datagram(entry) == datagrams) {
			machine->nics[nic - machine->nics].not_in_provider =
				false;
			found |= nic_is_usable(nic);
		}
	}
	return found;
}

/* The provider matches prefixes, but who names mlx5_1 means no mlx5_10. */
static void keep_named_device(struct machine *machine)
{
	const char *name =
		secure_getenv(sentence("%sDEVICE_NAME",
				       nic_kind_find(machine->provider)->prefix)
				      .text);
	const struct nic *named = name ? machine_nic(machine, name) : NULL;

	for (size_t i = 0;
	     named && !named->not_in_provider && i < machine->nic_count; i++)
		machine->nics[i].not_in_provider = &machine->nics[i] != named;
}

bool info_mark_not_in_provider(const struct fi_info *list,
			       struct machine *machine)
{
	bool connected, known, any = false;

	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].not_in_provider = true;
	connected = mark_offered(list, machine, false);
	known = connected || mark_offered(list, machine, true);

	for (size_t i = 0; i < machine->nic_count; i++) {
		any |= machine->nics[i].not_in_provider &&
		       nic_is_usable(&machine->nics[i]);
		machine->nics[i].not_in_provider &= known;
	}
	keep_named_device(machine);
	return connected && !any;
}

static bool is_other_nic(const struct machine *machine,
			 const struct fi_info *entry)
{
	return entry_pci_addr(entry) != PCI_NONE && !entry_nic(machine, entry);
}

static struct nic describe(const struct fi_info *entry, struct interface *name)
{
	const struct fi_link_attr *link = entry->nic->link_attr;
	pci_addr_t addr = entry_pci_addr(entry);

	/* The address is unique, which a provider's own name need not be. */
	struct nic nic = nic_named(span_of(pci_text(addr).text));

	nic.up = !link || link->state != FI_LINK_DOWN;
	nic.rate_mbps = link ? link->speed / BITS_PER_MEGABIT : 0;
	nic.addr = nic.physfn = addr;
	nic.interfaces = name;
	nic.interface_count = 1;
	span_copy(span_of(entry_device_name(entry)), name->name,
		  sizeof(name->name));
	return nic;
}

static int take_nics_of_list(struct machine_view *view,
			     const struct fi_info *list, size_t length,
			     const struct machine *machine)
{
	struct machine *own = &view->machine;
	bool has_rdma_nics = false;

	if (!ARRAY_NEW(own->nics, length) || !ARRAY_NEW(view->names, length))
		return -FI_ENOMEM;
	for (const struct fi_info *entry = list; entry; entry = entry->next) {
		const struct nic *known = entry_nic(machine, entry);
		struct nic nic;

		if (!known && entry_pci_addr(entry) == PCI_NONE)
			continue;
		has_rdma_nics |= known != NULL;
		nic = known ? *known :
			      describe(entry, &view->names[own->nic_count]);
		if (machine_nic(own, nic.name))
			continue;
		own->nics[own->nic_count++] = nic;
		machine_sort(&(struct machine){.nics = own->nics,
					       .nic_count = own->nic_count});
	}

	/* As with efa and cxi, the kernel's routes say nothing of these. */
	if (!has_rdma_nics)
		own->rails = (struct rails){.state = RAILS_CONNECTED};
	return 0;
}

int info_view_machine(struct machine_view *view, const struct fi_info *list,
		      const struct machine *machine)
{
	size_t length = 0;

	*view = (struct machine_view){.machine = *machine};
	view->machine.nics = NULL;
	view->machine.nic_count = 0;
	for (const struct fi_info *entry = list; entry; entry = entry->next) {
		view->has_other_nics |= is_other_nic(machine, entry);
		length++;
	}
	if (view->has_other_nics)
		return take_nics_of_list(view, list, length, machine);

	view->machine.nics = array_copy(machine->nics, machine->nic_count,
					sizeof(struct nic));
	if (!view->machine.nics)
		return -FI_ENOMEM;
	view->machine.nic_count = machine->nic_count;
	info_mark_not_in_provider(list, &view->machine);
	return 0;
}

void machine_view_free(struct machine_view *view)
{
	free(view->machine.nics);
	free(view->names);
}
