/* SPDX-License-Identifier: BSD-2-Clause */
/* A list of changes to an environment. */
#ifndef NICAFF_UTIL_COMMON_PINS_PINS_H
#define NICAFF_UTIL_COMMON_PINS_PINS_H

#include <stdbool.h>
#include <stddef.h>

struct pin {
	char *variable;
	char *value;   /* NULL to unset it */
	bool replaces; /* even a value that the user has set */
	bool lasts;    /* an inner run takes it for the user's own */
	bool quiet;    /* no note if the user's value stays */
};

struct pins {
	struct pin *items;
	size_t count;
};

/* Adds a pin, or changes its value.  The result is good until the next call. */
struct pin *pins_set(struct pins *pins, const char *variable,
		     const char *value);

/* The same for what the user has asked for: it replaces, and it lasts. */
void pins_impose(struct pins *pins, const char *variable, const char *value);

/* NULL if there is none. */
struct pin *pins_find(const struct pins *pins, const char *variable);
void pins_free(struct pins *pins);

#endif
