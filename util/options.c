/* SPDX-License-Identifier: BSD-2-Clause */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "commands.h"
#include "output/text.h"
#include "policy/policy.h"

#define SEE_HELP "; see fi_affinity --help"

/* getopt's values: a setting or an option_flag is added to its base. */
enum {
	BASE_SETTING = 0x100,
	BASE_FLAG = 0x200,
};

static const struct command commands[] = {
	{"show", run_show, NULL, OPTION_JSON | OPTION_DOT | OPTION_FROM, false},
	{"explain", run_explain, "TARGET", OPTION_JSON | OPTION_FROM, false},
	{"map", run_map, NULL, OPTION_FROM, false},
	{"env", run_env, NULL, OPTION_FORCE | OPTION_NCCL_PER_NODE, false},
	{"exec", run_exec, "COMMAND", OPTION_FORCE | OPTION_NCCL_PER_NODE,
	 true},
	{"check", run_check, NULL, OPTION_JSON | OPTION_FROM, false},
	{"capture", run_capture, "FILE", 0, true},
};

static const struct option long_options[] = {
	{"device", required_argument, NULL, BASE_SETTING + SETTING_DEVICE},
	{"policy", required_argument, NULL, BASE_SETTING + SETTING_POLICY},
	{"config", required_argument, NULL, BASE_SETTING + SETTING_CONFIG},
	{"limit", required_argument, NULL, BASE_SETTING + SETTING_LIMIT},
	{"exclude", required_argument, NULL, BASE_SETTING + SETTING_EXCLUDE},
	{"network", required_argument, NULL, BASE_SETTING + SETTING_NETWORK},
	{"tree", required_argument, NULL, BASE_SETTING + SETTING_TREE},
	{"verbose", optional_argument, NULL, BASE_SETTING + SETTING_VERBOSE},
	{"topology", required_argument, NULL, BASE_SETTING + SETTING_TOPOLOGY},
	{"speed", required_argument, NULL, BASE_SETTING + SETTING_SPEED},
	{"json", no_argument, NULL, BASE_FLAG + OPTION_JSON},
	{"dot", no_argument, NULL, BASE_FLAG + OPTION_DOT},
	{"from", required_argument, NULL, BASE_FLAG + OPTION_FROM},
	{"force", no_argument, NULL, BASE_FLAG + OPTION_FORCE},
	{"nccl-per-node", no_argument, NULL, BASE_FLAG + OPTION_NCCL_PER_NODE},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{0},
};

static const char help[] =
	"Usage: fi_affinity [COMMAND] [OPTION...]\n"
	"Shows, explains and checks which NIC each GPU gets.\n"
	"\n"
	"Commands:\n"
	"  show                a table of GPUs by NICs (the default)\n"
	"  explain [TARGET]    the ranking for a target, with its reasons\n"
	"  map                 a map file that pins what auto chose\n"
	"  env                 this rank's choice for NCCL, UCX and NVSHMEM\n"
	"  exec -- COMMAND...  run a command with those variables\n"
	"  check               the node's faults; exits 1 if there are any\n"
	"  capture FILE        save the node for --from (- for stdout)\n"
	"\n"
	"A TARGET is " TARGET_FORMS ".\n"
	"\n"
	"Options that override the FI_VERBS_* variables:\n"
	"  --device TARGET     for explain, env and exec (default gpu:rank)\n"
	"  --policy NAME       auto (the default) or manual\n"
	"  --config FILE       the map file; implies --policy manual\n"
	"  --limit N|own       how many NICs env and exec give a rank\n"
	"  --exclude NICS      NICs never to assign\n"
	"  --network NETWORK   infiniband, ethernet, or IP subnets and NICs\n"
	"  --topology FILE     an NCCL or hwloc XML file\n"
	"  --tree SOURCE       of the PCI tree: hwloc (the default) or sysfs\n"
	"  --speed GBPS        as in 800, or mlx5_0=800,mlx5_1=200\n"
	"  --verbose           env, exec: name this rank's GPU and NICs\n"
	"\n"
	"Other options:\n"
	"  --json              show, explain, check: print JSON\n"
	"  --dot               show: draw the PCI tree for Graphviz\n"
	"  --from FILE         show, explain, map, check: use a capture\n"
	"  --force             env, exec: replace variables that are set\n"
	"  --nccl-per-node     env, exec: give NCCL the NICs of all GPUs\n"
	"  -h, --help          show this text\n"
	"  -V, --version       show the version\n";

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	errx(EXIT_USAGE,
	     "unknown command \"%s\"; use show, explain, map, env, exec, "
	     "check or capture",
	     printable(name).text);
}

static void take_option(struct options *options, int option, const char *word)
{
	if (option >= BASE_FLAG) {
		options->flags |= (unsigned int) (option - BASE_FLAG);
		if (option == BASE_FLAG + OPTION_FROM)
			options->from = optarg;
	} else if (option >= BASE_SETTING) {
		options->settings[option - BASE_SETTING] =
			optarg ? optarg : "1";
	} else if (option == 'h' || option == 'V') {
		fputs(option == 'h' ? help :
				      "fi_affinity (nicaff) " VERSION "\n",
		      stdout);
		exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
	} else {
		errx(EXIT_USAGE, "option \"%s\" %s" SEE_HELP,
		     printable(word).text,
		     option == ':' ? "needs a value" : "is unknown");
	}
}

static void take_word(struct options *options, char **words)
{
	if (!options->command) {
		options->command = find_command(*words);
		return;
	}
	if (!options->command->operand || options->operand)
		errx(EXIT_USAGE, "\"%s\" is one word too many for %s" SEE_HELP,
		     printable(*words).text, options->command->name);
	options->operand = *words;
	if (options->command->run == run_exec)
		options->program = words;
}

static void check_fit(const struct options *options)
{
	const struct command *command = options->command;

	for (const struct option *option = long_options; option->name; option++)
		if (option->val >= BASE_FLAG &&
		    (unsigned int) (option->val - BASE_FLAG) & options->flags &
			    ~command->flags)
			errx(EXIT_USAGE, "%s does not take --%s" SEE_HELP,
			     command->name, option->name);
	if (options->flags & OPTION_JSON && options->flags & OPTION_DOT)
		errx(EXIT_USAGE, "give either --json or --dot");
	if (command->needs_operand && !options->operand)
		errx(EXIT_USAGE, "%s needs a %s" SEE_HELP, command->name,
		     command->operand);
}

/* A mistyped option is a usage error, where a variable gets only a warning. */
static void check_values(const struct options *options)
{
	const char *device = options->settings[SETTING_DEVICE];
	const char *policy = options->settings[SETTING_POLICY];
	struct target target;

	if (device && *device && !target_parse(span_of(device), &target))
		errx(EXIT_USAGE, "\"%s\" is not a device; give " TARGET_FORMS,
		     printable(device).text);
	if (!policy_find(policy))
		errx(EXIT_USAGE, "unknown policy \"%s\"; use %s",
		     printable(policy).text, policy_names().text);
	for (const struct option *option = long_options; option->name;
	     option++) {
		enum setting setting =
			(enum setting)(option->val - BASE_SETTING);
		const char *remedy;

		if (option->val < BASE_SETTING || option->val >= BASE_FLAG)
			continue;
		remedy = config_remedy(setting, options->settings[setting]);
		if (remedy)
			errx(EXIT_USAGE, "--%s cannot be \"%s\"; %s",
			     option->name,
			     printable(options->settings[setting]).text,
			     remedy);
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	bool only_words = false;

	/* Options may stand anywhere before "--" or the program to run. */
	*options = (struct options){0};
	while (optind < argc && !options->program) {
		const char *word = argv[optind];
		int option = only_words ? -1 :
					  getopt_long(argc, argv, "+:hV",
						      long_options, NULL);

		if (option != -1)
			take_option(options, option, word);
		else if (!only_words && !strcmp(word, "--"))
			only_words = true;
		else
			take_word(options, &argv[optind++]);
	}

	if (!options->command)
		options->command = &commands[0];
	if (options->command->run == run_explain && options->operand)
		options->settings[SETTING_DEVICE] = options->operand;
	if (options->settings[SETTING_CONFIG] &&
	    *options->settings[SETTING_CONFIG] &&
	    !options->settings[SETTING_POLICY])
		options->settings[SETTING_POLICY] = "manual";
	check_fit(options);
	check_values(options);
}
