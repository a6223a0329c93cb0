/* SPDX-License-Identifier: BSD-2-Clause */
/* The reporter's judgement of what the nodes have told it. */
#ifndef NICAFF_UTIL_REACH_VERDICT_H
#define NICAFF_UTIL_REACH_VERDICT_H

#include "reach/node.h"

/* In the order of the report. */
enum cause {
	CAUSE_ABSENT,
	CAUSE_SILENT,
	CAUSE_DAMAGED_FILE,
	CAUSE_REPEATED_NODE,
	CAUSE_OTHER_NICS,
	CAUSE_NO_ENDPOINT,
	CAUSE_OTHER_MTU,
	CAUSE_DEAD_LINK,
	CAUSE_CROSSED_CABLES,
	CAUSE_LARGE_LOST,

	/* These mean isolated rails, which are no fault. */
	CAUSE_RAILS_APART,
	CAUSE_SIBLINGS_APART,
	CAUSE_COUNT,
};

/* The texts are safe to print, and empty where they do not apply. */
struct reach_finding {
	enum cause cause;
	char node[NODE_NAME_SIZE];
	char nic[NIC_NAME_SIZE];
	struct sentence detail;
};

enum outcome {
	OUTCOME_CONNECTED,
	OUTCOME_ISOLATED,
	OUTCOME_FAILED,
};

struct verdict {
	size_t expected;
	const char **names; /* of the nodes in the ring */
	size_t node_count;
	size_t rails;
	struct reach_finding *findings;
	size_t finding_count;
};

/* Any text may be NULL. */
void verdict_add(struct verdict *verdict, enum cause cause, const char *node,
		 const char *nic, const char *detail);

/* Who of those expected has not come.  Without names, only how many. */
void verdict_judge_absence(struct verdict *verdict, const struct node *nodes,
			   size_t count, json_t *expected_names);

/*
 * Judges what the nodes say of themselves, and links those that are alike into
 * a ring.  A node without a name is left out.
 */
void verdict_form_ring(struct verdict *verdict, struct node *nodes,
		       size_t count);

/* Judges the arrivals of the nodes that have sent theirs. */
void verdict_judge_arrivals(struct verdict *verdict, const struct node *nodes,
			    size_t count);

enum outcome verdict_outcome(const struct verdict *verdict);
void verdict_free(struct verdict *verdict);

#endif
