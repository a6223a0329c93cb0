/* SPDX-License-Identifier: BSD-2-Clause */
/* What a command declares.  Parsing, help and completion all follow this. */
#ifndef NICAFF_UTIL_COMMON_COMMANDS_H
#define NICAFF_UTIL_COMMON_COMMANDS_H

#include "common/invocation.h"

/* Commands that share a name must agree on whether it takes a value. */
struct command_option {
	const char *name;
	const char *value; /* as in FILE or sh|slurm; NULL if it takes none */
	const char *help;
};

/* clang-format off */
#define JSON_OPTION {"json", NULL, "print JSON"}
#define FROM_OPTION {"from", "FILE", "use a capture, or with - standard input"}
/* clang-format on */

#define TAKES(setting) (1u << SETTING_##setting)
#define TAKES_OVERRIDES (TAKES(EXCLUDE) | TAKES(NETWORK) | TAKES(SPEED))
#define TAKES_MACHINE (TAKES_OVERRIDES | TAKES(TOPOLOGY) | TAKES(TREE))
#define TAKES_PLAN (TAKES_MACHINE | TAKES(POLICY) | TAKES(CONFIG))
#define TAKES_ALL (TAKES(COUNT) - 1)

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
	const char *summary; /* its line of the top help */
	const char *help;    /* a paragraph */
	const char *example;
	const struct command_option *options; /* up to one without a name */
	unsigned int settings;		      /* TAKES() those with an effect */
	bool asks_libfabric; /* for the settings, whatever that costs */
	bool starts_itself;  /* run() calls invocation_start() */
	int (*run)(struct invocation *invocation); /* returns the exit status */
};

/* They end with NULL, and the first is the default. */
extern const struct command *const commands[];

/* NULL if there is none of that name. */
const struct command *command_find(const char *name);

/* Its own options, then its settings' and --provider; NULL after the last. */
const struct command_option *command_option(const struct command *command,
					    size_t index);
const struct command_option *command_find_option(const struct command *command,
						 const char *name);

extern const struct command_option setting_options[SETTING_COUNT];

void print_top_help(void);
void print_command_help(const struct command *command);

/* Prints what the last of the words, which end with NULL, may become. */
void print_completions(char **words);

#endif
