/* SPDX-License-Identifier: BSD-2-Clause */
/* Changes to an environment that has the user's values, and an outer run's. */
#ifndef NICAFF_UTIL_COMMON_PINS_ENVIRONMENT_H
#define NICAFF_UTIL_COMMON_PINS_ENVIRONMENT_H

#include <envz.h>
#include <stdbool.h>

struct pins {
	char *envz; /* NAME=value sets a variable, and NAME alone unsets it */
	size_t len;
	bool force; /* the user's values are replaced too */
};

/* Sets or, with NULL, unsets it.  An inner run takes it for the user's own. */
void pins_impose(struct pins *pins, const char *variable, const char *value);

/* Sets it for this run alone, unless the user has set it. */
void pins_set(struct pins *pins, const char *variable, const char *value);

/* Leaves a word for an inner run, which pins_outer_run_has() then finds. */
void pins_record(struct pins *pins, const char *word);
bool pins_outer_run_has(const char *word);

/* Unsets an outer run's variables, in this process too. */
void pins_withdraw_outer_run(struct pins *pins);

/* Tells the user that a value of theirs stays.  The file may be empty. */
void note_that_it_stays(const char *variable, const char *file);

#endif
