/* SPDX-License-Identifier: BSD-2-Clause */
/* This rank's choice, as the variables that each stack reads. */
#ifndef NICAFF_UTIL_PINS_H
#define NICAFF_UTIL_PINS_H

#include "invocation.h"

#define PINS_MAX 24

struct pin {
	const char *variable;
	char *value;	  /* NULL where the variable does not suit this rank */
	bool from_option; /* the user's own word, so it replaces any other */
};

struct pins {
	struct pin items[PINS_MAX];
	size_t count;
	bool follows_rank; /* the target is gpu:rank */
};

/* Without a choice it reports why, makes the options' pins alone, and fails. */
bool pins_make(struct pins *pins, struct invocation *invocation);
void pins_free(struct pins *pins);

#endif
