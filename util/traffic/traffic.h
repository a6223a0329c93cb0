/* SPDX-License-Identifier: BSD-2-Clause */
/* What each NIC carried, held against the plan. */
#ifndef NICAFF_UTIL_TRAFFIC_TRAFFIC_H
#define NICAFF_UTIL_TRAFFIC_TRAFFIC_H

#include "common/choices.h"
#include "read/net/counters.h"

enum verdict {
	VERDICT_NONE,
	VERDICT_IDLE,	 /* a GPU's own, and quiet while another NIC is busy */
	VERDICT_OUTSIDE, /* busy, though the plan has no use for its port */
	VERDICT_COUNT,
};

struct load {
	const struct nic *nic;
	struct count count;
	double share; /* of the greatest load in the same unit */
	bool busy;
	enum verdict verdict;

	/* If the plan does not use it: a NIC on its port that it does. */
	const struct nic *phys_port;
};

struct loads {
	const struct choices *choices;
	struct load *items; /* the rows' own NICs first, in the rows' order */
	size_t count;
	bool any_busy;
	double seconds;
};

/* There is a count for each of the machine's NICs.  The caller frees items. */
struct loads loads_judge(const struct choices *choices,
			 const struct count *counts, double seconds);

bool load_is_known(const struct load *load);

/* In the busier direction, since a link's speed is for each. */
uint64_t load_amount(const struct load *load);

void traffic_table(const struct loads *loads, FILE *out);
void traffic_json(const struct loads *loads, FILE *out);

/* These leave their signals blocked, so that none cuts the report short. */

/* Runs it as a child.  Returns its exit status, as a shell would give it. */
int watch_program(char **program);

/* Until that time of seconds_now(), or SIGINT or SIGTERM. */
void watch_until(double end);

#endif
