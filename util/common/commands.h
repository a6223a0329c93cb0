/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * What a command declares, from which parsing, help and completion all follow,
 * and what it is given when it runs.
 */
#ifndef NICAFF_UTIL_COMMON_COMMANDS_H
#define NICAFF_UTIL_COMMON_COMMANDS_H

#include "common/common.h"
#include "core/core.h"

struct options {
	const struct command *command;
	char *settings[SETTING_COUNT]; /* NULL unless given */
	json_t *given;		       /* the values, by the options' names */
	char **operands;	       /* they end with NULL */
	size_t operand_count;
};

/* Exits for --help, --version and usage errors. */
void options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* NULL unless it was given, and "" if it takes no value. */
const char *option_value(const struct options *options, const char *name);

/* The default, if the option is absent.  Exits unless it is in that range. */
double option_seconds(const struct options *options, const char *name,
		      double otherwise, double least, double most);

/* Exits with a usage error, which ends with what to give instead. */
_Noreturn void refuse_value(const char *name, const char *value,
			    const char *remedy);

/* Exits if both were given. */
void options_exclude(const struct options *options, const char *a,
		     const char *b);

struct invocation {
	struct options options;
	const char *capture;	     /* what --from names, or NULL */
	const struct nic_kind *kind; /* a command may set a default */
	struct snapshot snapshot;
	struct logger logger;

	/* A command may set these before it reads the machine. */
	bool minds_filters; /* FI_VERBS_IFACE and the like */
	bool skips_links;   /* the PCIe links' health takes 500 files to read */
};

/* Reads any capture, and the settings, which a command may then change. */
void invocation_start(struct invocation *invocation);

/*
 * Parses them, reads the machine unless there is a capture, and says what is
 * wrong.  Returns false, without a message, if there is no RDMA device.
 */
bool invocation_read_machine(struct invocation *invocation);

/* The same, but with a message if there is none. */
bool invocation_need_machine(struct invocation *invocation);

/* Finds the target that is set, or says why not. */
bool invocation_find_target(struct invocation *invocation,
			    struct target *target);

/*
 * Makes the plan for that target, and says what is wrong.  Returns whether it
 * has an answer.  The caller frees it either way.
 */
bool invocation_plan(struct invocation *invocation, struct plan *plan);

/* Says the reports, and frees them. */
void invocation_log(struct invocation *invocation, struct reports *reports);

/*
 * Commands that share a name must agree on whether it takes a value.  A value
 * with "..." is a list, which may be given in several parts.
 */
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
