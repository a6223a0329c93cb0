/* SPDX-License-Identifier: BSD-2-Clause */
/* Applying a machine's facts and a plan to an fi_info list. */
#ifndef NICAFF_CORE_INFO_H
#define NICAFF_CORE_INFO_H

#include <rdma/fabric.h>

#include "policy/plan.h"

/* A plan's chosen order, in the form that makes each list quick to sort. */
struct list_order {
	const struct machine *machine;
	size_t *slots; /* for each NIC; NULL to leave a list's order alone */
	size_t assignable; /* entries of no known NIC take the next slot */
	size_t keepable;   /* by any limit */
	size_t assigned_count;
	size_t limit;	  /* for info_limit(); 0 for none */
	bool keeps_kinds; /* of entry in their order, and sorts within each */
};

/* Asks the kernel of the NICs that a plan hands out.  Returns as below. */
int rails_ask(const struct plan *plan, struct rails *rails);

/*
 * plan_make_for_list(), with the rails asked if the plan depends on them: into
 * the rails of the input's machine.  Returns 0 or a resource error.
 */
int list_plan_make(struct plan *plan, struct plan_input input,
		   struct rails *rails);

/* The plan may be NULL.  Returns 0 or -FI_ENOMEM; the caller frees slots. */
int list_order_init(struct list_order *order, const struct machine *machine,
		    const struct plan *plan);

size_t list_order_slot(const struct list_order *order, const struct nic *nic);

enum speeds {
	SPEEDS_AS_THEY_ARE,
	SPEEDS_CORRECTED,
};

/* A stable sort.  Returns 0, or -FI_ENOMEM with the order unchanged. */
int info_sort(struct fi_info **list, const struct list_order *order,
	      enum speeds speeds);

/*
 * Frees the entries of all but the first limit NICs of a sorted list, or none
 * for 0.  A NIC that the core is yet to filter out by the hints does not count.
 */
void info_limit(struct fi_info **list, const struct list_order *order,
		size_t limit, const struct fi_info *hints);

/* Whether a call asks for the NIC of one address, which no limit may take. */
bool info_call_names_address(const char *node, const struct fi_info *hints);

/* Points rails at up to max entries of the list, and returns how many. */
size_t info_pick_rails(struct fi_info *list, const struct plan *plan,
		       struct fi_info **rails, size_t max);

/* Marks the NICs that the list lacks.  Returns whether it is surely whole. */
bool info_mark_not_in_provider(const struct fi_info *list,
			       struct machine *machine);

/*
 * Makes view a copy of the machine as a caller's list has it: with the NICs
 * that it lacks marked or, if it has PCI NICs that are no RDMA devices, with
 * its NICs alone.  Returns 0 or -FI_ENOMEM; the caller frees the view either
 * way.
 */
struct machine_view {
	struct machine machine;
	struct interface *names; /* the list's own for its other NICs */
	bool has_other_nics;
};

int info_view_machine(struct machine_view *view, const struct fi_info *list,
		      const struct machine *machine);
void machine_view_free(struct machine_view *view);

#endif
