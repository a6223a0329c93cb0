/* SPDX-License-Identifier: BSD-2-Clause */
/* Real messages, from each NIC of a node to its siblings and its neighbours. */
#ifndef NICAFF_UTIL_REACH_PROBE_H
#define NICAFF_UTIL_REACH_PROBE_H

#include "model/machine.h"
#include "reach/node.h"

struct probe;

/*
 * Opens an endpoint on each of the node's NICs, which are the machine's, and
 * fills in its address or the error.
 */
struct probe *probe_open(struct node *node, const struct machine *machine,
			 const char *provider);

/*
 * Sends to the node's sides, and sets its arrivals when all have come or the
 * seconds are over.  The endpoints serve the neighbours until probe_close().
 */
void probe_run(struct probe *probe, const struct meeting_id *token,
	       double seconds);

void probe_close(struct probe *probe);

#endif
