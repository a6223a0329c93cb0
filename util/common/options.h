/* SPDX-License-Identifier: BSD-2-Clause */
/* The command line.  Each command's file declares its own options. */
#ifndef NICAFF_UTIL_COMMON_OPTIONS_H
#define NICAFF_UTIL_COMMON_OPTIONS_H

#include "config/settings.h"

#define EXIT_USAGE 2

struct invocation;

/* Commands that share a name must agree on whether it takes a value. */
struct command_option {
	const char *name;
	const char *value; /* what it takes, or NULL */
	const char *help;
};

enum operands {
	OPERANDS_NONE,
	OPERANDS_TARGET, /* at most one, which stands for --device */
	OPERANDS_ONE,
	OPERANDS_SOME,
	OPERANDS_PROGRAM, /* all words from the first on */
	OPERANDS_PROGRAM_OR_NONE,
};

struct command {
	const char *name;
	enum operands operands;
	const char *operand; /* what they are, for the help */
	const char *help;
	const struct command_option *options;  /* up to one without a name */
	const char *(*default_provider)(void); /* or NULL for the node's kind */
	int (*run)(struct invocation *invocation); /* returns the exit status */
};

struct given_option {
	const char *name;
	const char *value; /* "" if it takes none */
};

struct options {
	const struct command *command;
	const char *settings[SETTING_COUNT]; /* NULL unless given */
	struct given_option *given;
	size_t given_count;
	char **operands; /* they end with NULL */
	size_t operand_count;
};

/* Exits for --help, --version and usage errors. */
void options_parse(struct options *options, int argc, char **argv);
const char *setting_option_name(enum setting setting);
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
