/* SPDX-License-Identifier: BSD-2-Clause */
/* The command line. */
#ifndef NICAFF_UTIL_OPTIONS_H
#define NICAFF_UTIL_OPTIONS_H

#include "config/settings.h"

#define EXIT_USAGE 2

/* The options that only some commands take. */
enum option_flag {
	OPTION_JSON = 1 << 0,
	OPTION_DOT = 1 << 1,
	OPTION_FROM = 1 << 2,
	OPTION_FORCE = 1 << 3,
	OPTION_NCCL_PER_NODE = 1 << 4,
};

struct invocation;

struct command {
	const char *name;
	int (*run)(struct invocation *invocation); /* returns the exit status */
	const char *operand; /* what it is, or NULL if there is none */
	unsigned int flags;
	bool needs_operand;
};

struct options {
	const struct command *command;
	unsigned int flags;
	const char *settings[SETTING_COUNT]; /* NULL unless given */
	const char *from;
	const char *operand;
	char **program; /* for exec, with its arguments */
};

/* Exits for --help, --version and usage errors. */
void options_parse(struct options *options, int argc, char **argv);

#endif
