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

struct map_lines {
	struct map_line *items; /* resolved, by device; the caller frees them */
	size_t count;
};

/* Reports the lines that are skipped.  Returns 0 or -FI_ENOMEM. */
int map_lines_resolve(struct map_lines *lines, const struct plan_input *input,
		      struct reports *reports);

/* The line that stands for a device, or NULL. */
const struct map_line *map_lines_find(const struct map_lines *lines,
				      pci_addr_t addr);

/* Whether the machine has all the line's NICs; reports the first it lacks. */
bool map_line_check_nics(const struct map *map, const struct map_line *line,
			 const struct machine *machine,
			 struct reports *reports);

enum presence {
	PRESENT,
	MISSING, /* a GPU that it is nearest to has lost its own */
	HIDDEN,	 /* meant for another pod, or kept from the provider */
	IGNORED, /* it tells nothing of the network either */
};

/* A NIC, with what the steps find out. */
struct port {
	const struct nic *nic;
	enum presence presence;
	enum drop_reason drop_reason;  /* as if it were present */
	uint64_t mbps;		       /* effective; if it is down, a guess */
	size_t position;	       /* in PCI order */
	struct port *phys_port, *card; /* the first port on each */
	bool was_cabled; /* as far as the ports of its kind tell */

	/* How many GPUs own it and, in those first ports, the physical port or
	 * card. */
	size_t load, wire_load, card_load;

	/* For a step's own use. */
	size_t mark;
};

struct layout {
	struct plan *plan;
	struct port *ports; /* in the order of the machine's NICs */
	size_t count;
	size_t gpu_count; /* the plan's first orders are theirs */
};

/* What it takes to be one of a target's nearest NICs. */
struct bar {
	struct distance distance;
	uint64_t mbps;
};

typedef bool port_test(const struct port *port);

struct port *port_of(const struct layout *layout,
		     const struct nic_candidate *candidate);

/* On the job's network, as far as that is settled. */
bool port_is_in_network(const struct port *port);
bool port_is_assignable(const struct port *port);

/* These take an unsorted order, and the ports that pass the test. */
struct bar bar_of(const struct layout *layout,
		  const struct nic_ranking *ranking, port_test *among);
bool meets_bar(const struct layout *layout, const struct nic_ranking *ranking,
	       struct bar bar, size_t index);

/* The steps, in their order.  Those that can fail return 0 or -FI_ENOMEM. */
void choose_network(struct layout *layout);
int deal_nics(struct layout *layout);
void choose_for_cpus(const struct layout *layout, struct nic_ranking *ranking);
void spread_later_places(const struct layout *layout);

/* Own NICs first, then by merit; ties take turns by physical port, in PCI
 * order. */
void sort_ranking(const struct layout *layout, struct nic_ranking *ranking);

#endif
