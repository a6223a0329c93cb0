/* SPDX-License-Identifier: BSD-2-Clause */
/* The syntaxes that env prints. */
#ifndef NICAFF_UTIL_COMMON_PINS_FORMATS_H
#define NICAFF_UTIL_COMMON_PINS_FORMATS_H

#include "common/pins/pins.h"

struct format {
	const char *name;
	bool (*carries)(const char *value); /* NULL if it carries any */
	void (*print)(const struct pin *pin);
	bool must_succeed; /* or its reader ends the job */
};

/* NULL gives the default.  Exits if there is no such format. */
const struct format *format_named(const char *name);

/* Prints all the changes, or says which it cannot and prints none. */
bool format_print(const struct format *format, const struct pins *changes);

#endif
