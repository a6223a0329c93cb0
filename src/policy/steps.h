/* SPDX-License-Identifier: BSD-2-Clause */
/* What the policies' files share.  Nothing outside this folder includes it. */
#ifndef NICAFF_POLICY_STEPS_H
#define NICAFF_POLICY_STEPS_H

#include "policy/plan.h"

/*
 * These sort each ranking, and assign its first NICs.  The candidates come in
 * the machine's order, with their distances, and at least one is not dropped.
 * They return 0 or -FI_ENOMEM.
 */
int auto_plan(struct plan *plan);
int manual_plan(struct plan *plan);

enum presence {
	PRESENT,
	MISSING, /* down, slow or excluded: a GPU beside it has lost its NIC */
	HIDDEN,	 /* meant for another pod, or kept from the provider */
};

/* A NIC, with what the auto policy's steps find out. */
struct port {
	const struct nic *nic;
	enum presence presence;
	bool in_network; /* whether present or not */
	size_t rules_passed;
	uint64_t mbps;	 /* effective; 0 if it is down */
	size_t position; /* in PCI order */
	size_t load;	 /* how many GPUs have it */

	/* The first port of each group stands for it, and keeps its figures. */
	struct port *phys_port, *card;
	size_t phys_load, card_load;
	size_t phys_uses; /* in the part of a ranking that is being counted */
	bool phys_preferred; /* by a GPU that has lost its NIC */
	const struct nic_ranking *card_holder;
};

struct layout {
	struct plan *plan;
	struct port *ports; /* in the order of the machine's NICs */
	size_t count;
	size_t gpu_count; /* the plan's first rankings are theirs */
};

#define for_each_port(each, layout)                                            \
	for (struct port * (each) = (layout)->ports;                           \
	     (each) < (layout)->ports + (layout)->count; (each)++)

/* What it takes to be one of a target's nearest NICs. */
struct threshold {
	struct distance distance;
	uint64_t mbps;
};

typedef bool port_test(const struct port *port);

/* An older capture has only the lesser of the card's and the slot's. */
static inline struct pcie_link nic_card_link(const struct nic *nic)
{
	return nic->card_link.mts ? nic->card_link : nic->max_link;
}

static inline struct port *port_of(const struct layout *layout,
				   const struct nic_candidate *candidate)
{
	return &layout->ports[candidate->nic - layout->ports->nic];
}

static inline bool port_is_in_network(const struct port *port)
{
	return port->in_network;
}

/* These take an unsorted ranking. */
struct threshold threshold_of(const struct layout *layout,
			      const struct nic_ranking *ranking,
			      port_test *among);
bool meets_threshold(const struct layout *layout,
		     const struct nic_ranking *ranking,
		     struct threshold threshold, const struct port *port);

/* The steps, in their order.  Those that can fail return 0 or -FI_ENOMEM. */
int choose_network(struct layout *layout);
int flag_unsettled(const struct layout *layout);
int deal_nics(struct layout *layout);
void choose_for_cpus(const struct layout *layout, struct nic_ranking *ranking);
void spread_later_places(const struct layout *layout);

/* Assigned NICs first, then by tier; ties take turns by port, in PCI order. */
void sort_ranking(const struct layout *layout, struct nic_ranking *ranking);

#endif
