/* SPDX-License-Identifier: BSD-2-Clause */
/* What a policy decides for a whole machine.  Everything else only reads it. */
#ifndef NICAFF_POLICY_PLAN_H
#define NICAFF_POLICY_PLAN_H

#include "base/report.h"
#include "config/config.h"
#include "model/process.h"
#include "policy/distance.h"

/* Best first: a better standing wins at any distance. */
enum drop_reason {
	DROP_NONE,	 /* on the job's network, or on the map's line */
	DROP_UNASSIGNED, /* for CPUs: it is no GPU's own */
	DROP_FRONT_END,
	DROP_OTHER_MODEL,
	DROP_OTHER_LINK_LAYER,
	DROP_NOT_NAMED,
	DROP_SLOW,
	DROP_UNLISTED,

	/* These are never assigned. */
	DROP_OTHER_ADDRESS,
	DROP_ON_GPU,
	DROP_NOT_IN_PROVIDER,
	DROP_UNUSABLE,
};

/* One NIC's place in an order. */
struct nic_candidate {
	const struct nic *nic;
	struct distance distance;
	enum drop_reason drop_reason;
	unsigned int assigned_place; /* its place among the own NICs, from 1;
					else 0 */
	unsigned int tier;	     /* lower is better, and equal is a tie */
	unsigned int turn; /* how many of its ties on its physical port come
			      before it */
};

/* How the first NIC was picked from its ties. */
enum pick {
	PICK_TO_SPREAD,
	PICK_FOR_LOST_NIC,
	PICK_FOR_ADDRESS,
	PICK_BY_RANK,
	PICK_BY_BINDING,
	PICK_BY_PID,
};

/* Every NIC, best first, for one target. */
struct nic_ranking {
	pci_addr_t addr; /* PCI_NONE for the process's CPUs */
	struct nic_candidate *candidates;
	size_t assigned_count; /* how many of the first are its own; 0 for no
				  answer */
	bool in_other_pod;     /* a GPU that takes no part in the sharing out */
	enum pick pick;
	unsigned int map_line;	/* or 0 */
	struct reports reports; /* for whoever uses this order */
};

struct plan_input {
	const struct machine *machine;
	const struct process *process;
	const struct config *config;
	const struct policy *policy;
	const struct target *target; /* resolved; NULL for the GPUs alone */

	/* Unless unknown, only the NICs with such an address are assigned. */
	enum address_kind address;
};

/* It must not outlive what its input points to, but for the target. */
struct plan {
	struct plan_input input;
	struct target target;

	/* The machine's GPUs', and then the target's if that is no GPU. */
	struct nic_ranking *rankings;
	size_t count;
	const struct nic_ranking *chosen; /* the target's, or NULL */
	struct reports reports;
};

/* These return 0 or -FI_ENOMEM.  The caller frees the plan even on failure. */
int plan_make(struct plan *plan, struct plan_input input);

/*
 * libfabric's entries for NICs with and without an IP address are of formats
 * that cannot connect.  Where a plan assigns both, this makes the one that an
 * fi_info list must follow instead.  Otherwise it makes one with no orders.
 */
int plan_make_for_libfabric(struct plan *narrowed, const struct plan *plan);

/* Whichever of the two an fi_info list must follow. */
int plan_make_for_list(struct plan *plan, struct plan_input input);

void plan_free(struct plan *plan);

void report_no_rdma_device(struct reports *reports, const char *provider);

/* A GPU's order, or NULL for any other address. */
const struct nic_ranking *plan_ranking_of(const struct plan *plan,
					  pci_addr_t gpu);

bool candidate_is_assignable(const struct nic_candidate *candidate);

/* How many NICs a limit keeps: assignable ones, within a named network. */
size_t ranking_count_kept(const struct plan *plan,
			  const struct nic_ranking *ranking, size_t limit);

#endif
