/* SPDX-License-Identifier: BSD-2-Clause */
/* The IP interfaces of the job's NICs. */
#include "check/check.h"

/* InfiniBand works without addresses, and a site may run it so. */
void check_addresses(struct audit *audit)
{
	const struct machine *machine = audit->machine;
	enum address_kind best = ADDRESS_IPV6;
	struct names lacking = {0};
	bool is_needed = false;
	size_t known = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (audit->assigned[i] && machine->nics[i].address > best)
			best = machine->nics[i].address;
	for_each_nic(nic, &audit->choices) {
		if (!nic_is_assigned(audit, nic) || !nic->address)
			continue;
		known++;
		if (nic->address != best)
			names_add(&lacking, nic->name);
		is_needed |= nic->address == ADDRESS_NONE &&
			     nic->link_layer == LINK_ETHERNET;
	}
	if (!lacking.count)
		return;
	add_finding(audit, !is_needed && 2 * lacking.count > known,
		    is_needed || lacking.count < known ?
			    "give an address to each NIC of the job's network" :
			    "none is needed, unless a program connects by IP "
			    "address",
		    "%s %s no %s address%s", lacking.text,
		    lacking.count == 1 ? "has" : "have",
		    best == ADDRESS_IPV4 ? "IPv4" : "IP",
		    lacking.count == known ?
			    "" :
			    ", so libfabric's ranks crowd onto the other NICs");
}

void check_mtus(struct audit *audit)
{
	const char *example = "";
	struct names smaller = {0};
	unsigned int largest = 0;

	for_each_nic(nic, &audit->choices)
		if (nic_is_assigned(audit, nic) && nic->mtu > largest) {
			largest = nic->mtu;
			example = nic->name;
		}
	for_each_nic(nic, &audit->choices)
		if (nic_is_assigned(audit, nic) && nic->mtu &&
		    nic->mtu < largest)
			names_add(&smaller, nic->name);

	/* Rails that never meet may differ. */
	if (smaller.count)
		add_finding(audit,
			    plan_has_rails_apart(&audit->automatic, NULL),
			    "give their interfaces one MTU, with ip link set; "
			    "the switch ports must carry it too",
			    "the RDMA MTU of %s is %u, but less on %s", example,
			    largest, smaller.text);
}

/* The NICs of one bond have one interface, and so one address. */
static bool are_neighbours(const struct nic *a, const struct nic *b)
{
	return a != b &&
	       (!*a->bond.name || strcmp(a->bond.name, b->bond.name) != 0) &&
	       nics_share_subnet(a, b);
}

void check_arp(struct audit *audit)
{
	const struct machine *machine = audit->machine;
	struct names answering = {0};

	for_each_nic(nic, &audit->choices) {
		bool shares = false;

		if (!nic->up || !nic->answers_any_arp)
			continue;
		for (size_t j = 0; j < machine->nic_count && !shares; j++)
			shares = audit->assigned[j] &&
				 are_neighbours(nic, &machine->nics[j]);
		if (shares)
			names_add(&answering, nic->name);
	}
	if (answering.count)
		add_finding(audit, false,
			    "set the sysctl net.ipv4.conf.all.arp_ignore=1",
			    "%s may answer ARP for another NIC on the subnet, "
			    "so peers may send to the wrong one",
			    answering.text);
}
