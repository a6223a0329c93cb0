/* SPDX-License-Identifier: BSD-2-Clause */
/* What the plugin gives each kind of caller. */
#ifndef NICAFF_CORE_DECISION_H
#define NICAFF_CORE_DECISION_H

#include "core/snapshot.h"

/* The plans behind a snapshot's orders.  Only the log needs them later. */
struct decision {
	const struct plan *plans[CALLER_COUNT]; /* empty if nothing is ranked */

	/* The rest is private. */
	struct plan plan, mpi_plan;
	struct process mpi_process;
};

/*
 * Fills in the snapshot's orders; stocks_first may be NULL.  Returns 0 or a
 * resource error.  The caller frees the decision either way.
 */
int decision_make(struct decision *decision, struct snapshot *snapshot,
		  const struct nic *stocks_first);
void decision_free(struct decision *decision);

#endif
