/* SPDX-License-Identifier: BSD-2-Clause */
/* Fitting pins into an environment that has the user's values, and ours. */
#ifndef NICAFF_UTIL_COMMON_PINS_ENVIRONMENT_H
#define NICAFF_UTIL_COMMON_PINS_ENVIRONMENT_H

#include "common/pins/pins.h"

/* The options of env and exec. */
struct pin_request {
	bool force;
	bool per_node;
	bool nccl_per_rank;
	const char *provider; /* or NULL */
};

/* Those that hold for an inner run too. */
struct pin_request request_of_outer_run(void);

bool is_from_outer_run(const char *variable);

/* NULL if the variable is unset, empty or an outer run's. */
const char *users_value(const char *variable);

/* Tells the user that a choice of theirs, made where it says, is not ours. */
void note_that_it_stays(const char *variable, const char *where);

/* What to change so that the pins hold, and none of an outer run's others. */
struct pins changes_for(const struct pins *pins, struct pin_request request);

#endif
