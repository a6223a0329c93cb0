/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of the PCIe links from each card to the root. */
#include "check/check.h"
#include "read/pci/health.h"

struct card {
	char name[sizeof("NIC ") + NIC_NAME_SIZE];
	bool is_gpu;
	uint64_t ports_mbps; /* of a NIC's card; 0 if unknown */
	struct pcie_link link, max_link;
	struct uplink uplink;
};

struct cards {
	struct card *items;
	size_t count;
};

static void add_card(struct cards *cards, const char *name, struct card card)
{
	snprintf(card.name, sizeof(card.name), "%s %s",
		 card.is_gpu ? "GPU" : "NIC", name);
	APPEND(cards->items, cards->count) = card;
}

static uint64_t sum_ports(const struct machine *machine, const struct nic *nic)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (machine->nics[i].up &&
		    nics_share_card(&machine->nics[i], nic))
			sum += nic_mbps(&machine->nics[i]);
	return sum;
}

/* NICs come first: no idle GPU slows a link that it shares with one. */
static struct cards list_cards(const struct choices *choices)
{
	struct cards cards = {0};

	for (size_t i = 0; i < choices->machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];
		bool is_new = nic_is_usable(nic) &&
			      !machine_gpu(choices->machine, nic->addr);

		for (size_t j = 0; is_new && j < i; j++)
			is_new = !nic_is_usable(choices->nics[j]) ||
				 !nics_share_card(choices->nics[j], nic);
		if (is_new)
			add_card(&cards, nic->name,
				 (struct card){.ports_mbps = sum_ports(
						       choices->machine, nic),
					       .link = nic->link,
					       .max_link = nic->max_link,
					       .uplink = nic->uplink});
	}
	for (size_t i = 0; i < choices->machine->gpu_count; i++) {
		const struct gpu *gpu = choices->rows[i].gpu;

		if (!choices->rows[i].ranking->in_other_pod)
			add_card(&cards, pci_text(gpu->addr).text,
				 (struct card){.is_gpu = true,
					       .link = gpu->link,
					       .max_link = gpu->max_link,
					       .uplink = gpu->uplink});
	}
	return cards;
}

static void check_link(struct audit *audit, enum link_health wanted,
		       const char *where, struct pcie_link link,
		       struct pcie_link max, bool is_gpu, uint64_t needed_mbps)
{
	/* A BIOS may hold every slot to a speed that still feeds the ports. */
	bool is_enough = link.lanes >= max.lanes && needed_mbps &&
			 needed_mbps <= pcie_mbps(link);

	if (link_health(link, max, is_gpu) != wanted)
		return;
	if (wanted == LINK_DEGRADED)
		add_finding(audit, is_enough,
			    "reseat the card, and check its slot, riser and "
			    "BIOS settings",
			    "the PCIe link %s trained at %s GT/s x%u, "
			    "below its maximum of %s GT/s x%u",
			    where, decimal_text(link.mts).text, link.lanes,
			    decimal_text(max.mts).text, max.lanes);
	else if (link.lanes < max.lanes)
		add_finding(audit, false, "check again while the GPU is busy",
			    "the PCIe link %s is at %s GT/s x%u of x%u, as an "
			    "idle GPU's may be",
			    where, decimal_text(link.mts).text, link.lanes,
			    max.lanes);
}

static bool share_uplink(const struct card *a, const struct card *b)
{
	return a->uplink.link.mts && b->uplink.link.mts &&
	       a->uplink.bridge == b->uplink.bridge;
}

/* Once for each link, with the cards below it. */
static void check_uplink(struct audit *audit, enum link_health wanted,
			 const struct cards *cards, const struct card *card)
{
	const struct card *second = NULL;
	struct sentence more = {""};
	size_t others = 0;

	for (const struct card *other = cards->items;
	     other < cards->items + cards->count; other++) {
		if (other == card || !share_uplink(card, other))
			continue;
		if (other < card)
			return;
		second = other;
		others++;
	}
	if (others)
		more = others == 1 ? sentence(" and %s", second->name) :
				     sentence(" and %zu other cards", others);
	check_link(audit, wanted,
		   sentence("of bridge %s, above %s%s,",
			    pci_text(card->uplink.bridge).text, card->name,
			    more.text)
			   .text,
		   card->uplink.link, card->uplink.max_link, card->is_gpu, 0);
}

static void find_links(struct audit *audit, enum link_health wanted)
{
	struct cards cards = list_cards(&audit->choices);

	for (size_t i = 0; i < cards.count; i++) {
		const struct card *card = &cards.items[i];

		check_link(audit, wanted, sentence("of %s", card->name).text,
			   card->link, card->max_link, card->is_gpu,
			   card->ports_mbps);
		check_uplink(audit, wanted, &cards, card);
	}
	free(cards.items);
}

void check_links(struct audit *audit)
{
	find_links(audit, LINK_DEGRADED);
}

void check_idle_links(struct audit *audit)
{
	find_links(audit, LINK_IDLE);
}
