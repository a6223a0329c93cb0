/* SPDX-License-Identifier: BSD-2-Clause */
/* One node's part in a run: it meets the others, probes, and hears the result.
 */
#ifndef NICAFF_UTIL_REACH_RUN_H
#define NICAFF_UTIL_REACH_RUN_H

#include "reach/probe.h"

struct reach_request {
	size_t node_count;
	json_t *node_names; /* as the keys of an object; or NULL */
	double seconds;	    /* for the meeting, and again for the probe */
	bool json;
	const char *variable; /* the one for the rails */
};

/* Closes the probe.  Returns the exit status. */
int reach_run(const struct reach_request *request, struct meeting *meeting,
	      struct node *self, struct probe *probe);

#endif
