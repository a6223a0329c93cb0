/* SPDX-License-Identifier: BSD-2-Clause */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "common/commands.h"
#include "common/text.h"
#include "policy/plan.h"

#define SEE_HELP "; see fi_affinity --help"

/* getopt's values: a setting, or a place in its table, is added to these. */
enum {
	BASE_SETTING = 0x100,
	BASE_COMMAND = 0x200,
};

static const struct command_option setting_options[SETTING_COUNT] = {
	[SETTING_POLICY] = {"policy", "NAME", "auto (the default) or manual"},
	[SETTING_DEVICE] = {"device", "TARGET",
			    "for explain, env and exec (default gpu:rank)"},
	[SETTING_CONFIG] = {"config", "FILE",
			    "the map file; implies --policy manual"},
	[SETTING_LIMIT] = {"limit", "N|own",
			   "how many NICs env and exec give a rank"},
	[SETTING_EXCLUDE] = {"exclude", "NICS", "NICs never to assign"},
	[SETTING_NETWORK] = {"network", "NETWORK",
			     "infiniband, ethernet, or IP subnets and NICs"},
	[SETTING_RAILS] = {"rails", "STATE", "connected or isolated"},
	[SETTING_TOPOLOGY] = {"topology", "FILE", "an NCCL or hwloc XML file"},
	[SETTING_TREE] = {"tree", "SOURCE",
			  "of the PCI tree: hwloc (the default) or sysfs"},
	[SETTING_SPEED] = {"speed", "GBPS",
			   "as in 800, or mlx5_0=800,mlx5_1=200"},
	[SETTING_VERBOSE] = {"verbose", NULL,
			     "env and exec name this rank's GPU and NICs"},
};

static const struct command_option provider_option = {
	"provider", "NAME", "whose NICs and variables: verbs, efa or cxi"};

static void print_option(int indent, const struct command_option *option)
{
	char words[64];

	snprintf(words, sizeof(words), "--%s %s", option->name,
		 option->value ? option->value : "");
	printf("%*s%-*s %s\n", indent, "", 22 - indent, words, option->help);
}

static void print_help(void)
{
	puts("Usage: fi_affinity [COMMAND] [OPTION...]\n"
	     "Shows, explains and checks which NIC each GPU gets.\n");
	for (const struct command *const *each = commands; *each; each++) {
		const struct command *command = *each;

		printf("%s %-*s %s\n", command->name,
		       21 - (int) strlen(command->name),
		       command->operand ? command->operand : "", command->help);
		for (const struct command_option *option = command->options;
		     option && option->name; option++)
			print_option(2, option);
	}
	puts("\nA TARGET is " TARGET_FORMS ".\n\n"
	     "These override the FI_VERBS_*, FI_EFA_* or FI_CXI_* variables:");
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		print_option(2, &setting_options[setting]);
	putchar('\n');
	print_option(0, &provider_option);
	puts("-h, --help             show this text\n"
	     "-V, --version          show the version");
}

/* Options may come before their command, so getopt knows every command's. */
struct getopt_table {
	struct option *items;
	size_t count;
};

static void add_to_table(struct getopt_table *table, const char *name,
			 bool has_value, int code)
{
	for (size_t i = 0; name && i < table->count; i++)
		if (!strcmp(table->items[i].name, name))
			return;
	*(struct option *) need_memory(ARRAY_PUSH(table->items, table->count)) =
		(struct option){name,
				has_value ? required_argument : no_argument,
				NULL, code};
}

static struct option *make_getopt_table(void)
{
	struct getopt_table table = {0};

	add_to_table(&table, "help", false, 'h');
	add_to_table(&table, "version", false, 'V');
	add_to_table(&table, provider_option.name, true,
		     BASE_COMMAND + (int) table.count);
	for (int setting = 0; setting < SETTING_COUNT; setting++)
		add_to_table(&table, setting_options[setting].name,
			     setting_options[setting].value,
			     BASE_SETTING + setting);
	for (const struct command *const *each = commands; *each; each++)
		for (const struct command_option *option = (*each)->options;
		     option && option->name; option++)
			add_to_table(&table, option->name, option->value,
				     BASE_COMMAND + (int) table.count);
	add_to_table(&table, NULL, false, 0);
	return table.items;
}

static const struct command *find_command(const char *name)
{
	char names[128] = "";

	for (const struct command *const *each = commands; *each; each++) {
		if (!strcmp(name, (*each)->name))
			return *each;
		text_append(names, sizeof(names), "%s%s",
			    each == commands ? "" :
			    each[1]	     ? ", " :
					       " or ",
			    (*each)->name);
	}
	errx(EXIT_USAGE, "unknown command \"%s\"; use %s", printable(name).text,
	     names);
}

static void take_option(struct options *options, const struct option *table,
			int code, const char *word)
{
	if (code >= BASE_COMMAND) {
		options->given[options->given_count++] = (struct given_option){
			table[code - BASE_COMMAND].name, optarg ? optarg : ""};
	} else if (code >= BASE_SETTING) {
		options->settings[code - BASE_SETTING] = optarg ? optarg : "1";
	} else if (code == 'h' || code == 'V') {
		if (code == 'h')
			print_help();
		else
			puts("fi_affinity (nicaff) " VERSION);
		exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
	} else {
		errx(EXIT_USAGE, "option \"%s\" %s" SEE_HELP,
		     printable(word).text,
		     code == ':' ? "needs a value" : "is unknown");
	}
}

/* Returns whether it begins a program's own line. */
static bool take_word(struct options *options, char *word)
{
	const struct command *command = options->command;

	if (!command) {
		options->command = find_command(word);
		return false;
	}
	if (command->operands == OPERANDS_NONE ||
	    (command->operands <= OPERANDS_ONE && options->operand_count))
		errx(EXIT_USAGE, "\"%s\" is one word too many for %s" SEE_HELP,
		     printable(word).text, command->name);
	options->operands[options->operand_count++] = word;
	return command->operands >= OPERANDS_PROGRAM;
}

static void check_fit(const struct options *options)
{
	const struct command *command = options->command;

	for (size_t i = 0; i < options->given_count; i++) {
		const struct command_option *option = command->options;

		if (options->given[i].name == provider_option.name)
			continue;
		while (option && option->name &&
		       strcmp(option->name, options->given[i].name) != 0)
			option++;
		if (!option || !option->name)
			errx(EXIT_USAGE, "%s does not take --%s" SEE_HELP,
			     command->name, options->given[i].name);
	}
	if (!options->operand_count && command->operands >= OPERANDS_ONE &&
	    command->operands <= OPERANDS_PROGRAM)
		errx(EXIT_USAGE, "%s needs %s" SEE_HELP, command->name,
		     command->operand);
}

/* A mistyped option is a usage error, where a variable gets only a warning. */
static void check_settings(const struct options *options)
{
	const char *device = options->settings[SETTING_DEVICE];
	const char *policy = options->settings[SETTING_POLICY];
	struct target target;

	if (device && *device && !target_parse(span_of(device), &target))
		errx(EXIT_USAGE, "\"%s\" is not a device; give " TARGET_FORMS,
		     printable(device).text);
	if (policy_parse(policy) == POLICY_INVALID)
		errx(EXIT_USAGE, "unknown policy \"%s\"; use " POLICY_NAMES,
		     printable(policy).text);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *remedy =
			config_remedy(setting, options->settings[setting]);

		if (remedy)
			errx(EXIT_USAGE, "--%s cannot be \"%s\"; %s",
			     setting_options[setting].name,
			     printable(options->settings[setting]).text,
			     remedy);
	}
}

/* Options may stand anywhere before "--" or the program to run. */
static void take_arguments(struct options *options, int argc, char **argv)
{
	struct option *table = make_getopt_table();
	bool only_words = false;

	while (optind < argc) {
		const char *word = argv[optind];
		int code = only_words ?
				   -1 :
				   getopt_long(argc, argv, "+:hV", table, NULL);

		if (code != -1)
			take_option(options, table, code, word);
		else if (!only_words && !strcmp(word, "--"))
			only_words = true;
		else
			only_words |= take_word(options, argv[optind++]);
	}
	free(table);
}

void options_parse(struct options *options, int argc, char **argv)
{
	*options = (struct options){0};
	need_memory(ARRAY_NEW(options->given, (size_t) argc));
	need_memory(ARRAY_NEW(options->operands, (size_t) argc));
	take_arguments(options, argc, argv);

	if (!options->command)
		options->command = commands[0];
	if (options->command->operands == OPERANDS_TARGET &&
	    options->operand_count)
		options->settings[SETTING_DEVICE] = options->operands[0];
	if (span_of(options->settings[SETTING_CONFIG]).len &&
	    !options->settings[SETTING_POLICY])
		options->settings[SETTING_POLICY] = "manual";
	check_fit(options);
	check_settings(options);
}

const char *setting_option_name(enum setting setting)
{
	return setting_options[setting].name;
}

void options_free(struct options *options)
{
	free(options->given);
	free(options->operands);
}

const struct given_option *option_next(const struct options *options,
				       const char *name,
				       const struct given_option *after)
{
	for (const struct given_option *given = after ? after + 1 :
							options->given;
	     given < options->given + options->given_count; given++)
		if (!strcmp(given->name, name))
			return given;
	return NULL;
}

const char *option_value(const struct options *options, const char *name)
{
	const struct given_option *first = option_next(options, name, NULL),
				  *later = first;

	while (later && (later = option_next(options, name, later)))
		if (strcmp(first->value, later->value) != 0)
			errx(EXIT_USAGE, "give --%s only once" SEE_HELP, name);
	return first ? first->value : NULL;
}

void options_exclude(const struct options *options, const char *a,
		     const char *b)
{
	if (option_next(options, a, NULL) && option_next(options, b, NULL))
		errx(EXIT_USAGE, "give either --%s or --%s", a, b);
}
