/* SPDX-License-Identifier: BSD-2-Clause */
/* The command line.  commands.h says what each command takes. */
#ifndef NICAFF_UTIL_COMMON_OPTIONS_H
#define NICAFF_UTIL_COMMON_OPTIONS_H

#include "config/settings.h"

#define EXIT_USAGE 2

struct given_option {
	const char *name;
	const char *value; /* "" if it takes none */
};

struct options {
	const struct command *command;
	char *settings[SETTING_COUNT]; /* NULL unless given */
	struct given_option *given;
	size_t given_count;
	char **operands; /* they end with NULL */
	size_t operand_count;
};

/* Exits for --help, --version and usage errors. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* NULL unless it was given.  Exits if it was given two different values. */
const char *option_value(const struct options *options, const char *name);

/* Walks an option that may be repeated.  Start with after NULL. */
const struct given_option *option_next(const struct options *options,
				       const char *name,
				       const struct given_option *after);

/* Exits if both were given. */
void options_exclude(const struct options *options, const char *a,
		     const char *b);

#endif
