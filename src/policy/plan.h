/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a policy decides for a whole machine.  These are pure functions of a
 * machine, a process and a config; everything else only reads their plan.
 */
#ifndef NICAFF_POLICY_PLAN_H
#define NICAFF_POLICY_PLAN_H

#include "config/config.h"
#include "model/distance.h"

/* Speeds within a fifth of the best are equal. */
bool is_as_fast(uint64_t mbps, uint64_t best);

/* Why a NIC is passed over.  An earlier reason ranks first, at any distance. */
enum drop_reason {
	DROP_NONE,	  /* on the job's network, or on the map's line */
	DROP_UNASSIGNED,  /* for CPUs: no GPU has it */
	DROP_OFF_NETWORK, /* by the rule in its verdict */
	DROP_SLOW,
	DROP_UNLISTED,

	/* These are never assigned. */
	DROP_OTHER_ADDRESS,
	DROP_ON_GPU,
	DROP_NOT_IN_PROVIDER,
	DROP_UNUSABLE,
};

/* One NIC's place in a ranking. */
struct nic_candidate {
	const struct nic *nic;
	struct distance distance;
	enum drop_reason drop_reason;
	unsigned int assigned_place; /* among the assigned NICs, from 1; or 0 */
	unsigned int tier;	     /* lower is better, and equal is a tie */
	unsigned int turn; /* how many of its ties on its port come before it */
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
	size_t assigned_count; /* they come first; 0 for no answer */
	bool in_other_pod;     /* a GPU that takes no part in the dealing */
	enum pick pick;
	unsigned int map_line;	/* or 0 */
	struct reports reports; /* for whoever uses this ranking */
};

struct plan_input {
	const struct machine *machine;
	const struct process *process;
	const struct config *config;
	enum policy policy;	     /* manual or auto */
	const struct target *target; /* resolved; NULL for the GPUs alone */

	/* Unless unknown, only the NICs with such an address are assigned. */
	enum address_kind address;
};

/* What holds of a NIC for every rank. */
struct nic_verdict {
	const char *rule;   /* the id of the one that took it off the network */
	const char *reason; /* that rule's; both are NULL if there is none */
	bool handed_out;    /* some rank of the job may be assigned it */
	bool unsettled;	    /* the node cannot tell whether it is the job's */
};

/* It must not outlive what its input points to, but for the target. */
struct plan {
	struct plan_input input;
	struct target target;

	/* The machine's GPUs', and then the target's if that is no GPU. */
	struct nic_ranking *rankings;
	size_t count;
	const struct nic_ranking *chosen; /* the target's, or NULL */

	struct nic_verdict *verdicts; /* in the order of the machine's NICs */
	struct reports reports;
};

/* These return 0 or -FI_ENOMEM.  The caller frees the plan even on failure. */
int plan_make(struct plan *plan, struct plan_input input);

/*
 * libfabric's entries for NICs with and without an IP address are of formats
 * that cannot connect.  Where a plan assigns both, this makes the one that an
 * fi_info list must follow instead.  Otherwise it makes one with no rankings.
 */
int plan_make_for_libfabric(struct plan *narrowed, const struct plan *plan);

/* Whichever of the two an fi_info list must follow. */
int plan_make_for_list(struct plan *plan, struct plan_input input);
void plan_free(struct plan *plan);

/* A GPU's ranking, or NULL for any other address. */
const struct nic_ranking *plan_ranking_of(const struct plan *plan,
					  pci_addr_t gpu);
const struct nic_verdict *plan_verdict_on(const struct plan *plan,
					  const struct nic *nic);

bool candidate_is_assignable(const struct nic_candidate *candidate);

/* Whether it works, and is on the job's network or on the map's line. */
bool candidate_is_on_network(const struct nic_candidate *candidate);

/* How many NICs a limit keeps: all of them on the network. */
size_t ranking_count_kept(const struct plan *plan,
			  const struct nic_ranking *ranking, size_t limit);

/* Whether nicaff itself spreads the ranks, and no map or named device does. */
bool plan_spreads_ranks(const struct plan *plan);

/*
 * Whether the NICs that it hands out do not all reach each other, by the
 * setting for the rails or else by the facts, which are reported.
 */
bool plan_has_rails_apart(const struct plan *plan, struct reports *reports);

/* Both: then every rank gets the same list. */
bool plan_stands_aside(const struct plan *plan, struct reports *reports);

void report_no_rdma_device(struct reports *reports, const char *provider);

/* Marks the NICs with what the settings say of them. */
void overrides_apply(const struct overrides *overrides,
		     struct machine *machine);

/* Reports each name that means no NIC of either machine; other may be NULL. */
void overrides_check(const struct config *config, const struct machine *machine,
		     const struct machine *other, struct reports *reports);

/* Reports what is wrong with every line, where a plan minds its devices' alone.
 */
void map_check(const struct plan_input *input, struct reports *reports);

#endif
