/* SPDX-License-Identifier: BSD-2-Clause */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <string.h>

#include "common/commands.h"
#include "common/text.h"

/* getopt's value for an option: its place in the table is added to this. */
#define FIRST_LONG_OPTION 0x100

struct parser {
	struct options *options;
	struct option *table;
	size_t table_count;
	bool wants_help;
};

static _Noreturn void refuse(const struct options *options,
			     struct sentence problem)
{
	errx(EXIT_USAGE, "%s; see fi_affinity %s%s--help",
	     printable(problem.text).text,
	     options->command ? options->command->name : "",
	     options->command ? " " : "");
}

static _Noreturn void exit_after_printing(void)
{
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void add_to_table(struct parser *parser, const char *name,
			 bool has_value, int letter)
{
	int code = FIRST_LONG_OPTION + (int) parser->table_count;

	for (size_t i = 0; name && i < parser->table_count; i++)
		if (!strcmp(parser->table[i].name, name))
			return;
	*(struct option *) need_memory(
		ARRAY_PUSH(parser->table, parser->table_count)) =
		(struct option){name, has_value, NULL, letter ? letter : code};
}

/* Options may come before their command, so getopt knows every command's. */
static void make_table(struct parser *parser)
{
	const struct command_option *option;

	add_to_table(parser, "help", false, 'h');
	add_to_table(parser, "version", false, 'V');
	for (const struct command *const *each = commands; *each; each++)
		for (size_t i = 0; (option = command_option(*each, i)); i++)
			add_to_table(parser, option->name, option->value, 0);
	add_to_table(parser, NULL, false, 0);
}

static void give(struct options *options, const char *name, const char *value)
{
	options->given[options->given_count++] =
		(struct given_option){name, value};
}

static void take_option(struct parser *parser, int code, const char *word)
{
	if (code >= FIRST_LONG_OPTION) {
		give(parser->options,
		     parser->table[code - FIRST_LONG_OPTION].name,
		     optarg ? optarg : "");
	} else if (code == 'h') {
		parser->wants_help = true;
	} else if (code == 'V') {
		puts("fi_affinity (nicaff) " VERSION);
		exit_after_printing();
	} else {
		refuse(parser->options,
		       sentence("option \"%.80s\" %s", word,
				code == ':' ? "needs a value" : "is unknown"));
	}
}

/* Returns whether it begins a program's own line. */
static bool take_word(struct parser *parser, char *word)
{
	struct options *options = parser->options;
	const struct command *command = options->command;

	if (!command) {
		options->command = command_find(word);
		if (!strcmp(word, "help"))
			parser->wants_help = true;
		else if (!options->command)
			refuse(options,
			       sentence("unknown command \"%.80s\"", word));
		return false;
	}
	if (command->operands == OPERANDS_NONE ||
	    (command->operands <= OPERANDS_ONE && options->operand_count))
		refuse(options,
		       sentence("\"%.80s\" is one word too many for %s", word,
				command->name));
	options->operands[options->operand_count++] = word;
	if (command->operands == OPERANDS_TARGET)
		give(options, "device", word);
	return command->operands >= OPERANDS_PROGRAM;
}

/* Options may stand anywhere before "--" or the program to run. */
static void take_arguments(struct parser *parser, int argc, char **argv)
{
	bool only_words = false;

	while (optind < argc) {
		const char *word = argv[optind];
		int code = only_words ? -1 :
					getopt_long(argc, argv, "+:hV",
						    parser->table, NULL);

		if (code != -1)
			take_option(parser, code, word);
		else if (!only_words && !strcmp(word, "--"))
			only_words = true;
		else
			only_words |= take_word(parser, argv[optind++]);
	}
}

static void check_fit(const struct options *options)
{
	const struct command *command = options->command;

	for (size_t i = 0; i < options->given_count; i++)
		if (!command_find_option(command, options->given[i].name))
			refuse(options,
			       sentence("%s does not take --%s", command->name,
					options->given[i].name));
	if (!options->operand_count && command->operands >= OPERANDS_ONE &&
	    command->operands <= OPERANDS_PROGRAM)
		refuse(options, sentence("%s needs %s", command->name,
					 command->operand));
	options_exclude(options, "from", "tree");
}

static char *join_values(const struct options *options, const char *name)
{
	const struct given_option *given = NULL;
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));

	while ((given = option_next(options, name, given)))
		fprintf(out, "%s%s", ftell(out) && *given->value ? "," : "",
			given->value);
	fclose(out);
	return need_memory(text);
}

/* NULL unless it was given.  A list may be given in several parts. */
static char *setting_value(const struct options *options, enum setting setting)
{
	const struct command_option *option = &setting_options[setting];
	const char *value;
	int number;

	if (!option_next(options, option->name, NULL))
		return NULL;
	if (TAKES_OVERRIDES & 1u << setting)
		return join_values(options, option->name);

	value = option->value ? option_value(options, option->name) : "1";
	if (setting == SETTING_DEVICE && span_to_int(span_of(value), &number))
		return need_memory(strdup(sentence("gpu:%d", number).text));
	return need_memory(strdup(value));
}

/* A mistyped option is a usage error, where a variable gets only a warning. */
static void check_settings(const struct options *options)
{
	const char *device = options->settings[SETTING_DEVICE];
	const char *policy = options->settings[SETTING_POLICY];
	const char *provider = option_value(options, "provider");
	struct target target;

	if (!nic_kind_find(provider))
		errx(EXIT_USAGE,
		     "unknown provider \"%s\"; use verbs, efa or cxi",
		     printable(provider).text);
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

static void take_settings(struct options *options)
{
	char **settings = options->settings;

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		settings[setting] = setting_value(options, setting);
	check_settings(options);
	if (!span_of(settings[SETTING_CONFIG]).len)
		return;
	if (!settings[SETTING_POLICY])
		settings[SETTING_POLICY] = need_memory(strdup("manual"));
	if (policy_parse(settings[SETTING_POLICY]) != POLICY_MANUAL)
		refuse(options, sentence("--config is for --policy manual"));
}

void options_parse(struct options *options, int argc, char **argv)
{
	struct parser parser = {.options = options};

	/* For the shell's completion script alone. */
	if (argc > 1 && !strcmp(argv[1], "--complete")) {
		print_completions(argv + 2);
		exit_after_printing();
	}
	*options = (struct options){0};
	need_memory(ARRAY_NEW(options->given, (size_t) argc));
	need_memory(ARRAY_NEW(options->operands, (size_t) argc));
	make_table(&parser);
	take_arguments(&parser, argc, argv);
	free(parser.table);

	if (parser.wants_help) {
		if (options->command)
			print_command_help(options->command);
		else
			print_top_help();
		exit_after_printing();
	}
	if (!options->command)
		options->command = commands[0];
	check_fit(options);
	take_settings(options);
}

void options_free(struct options *options)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		free(options->settings[setting]);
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
			refuse(options, sentence("give --%s only once", name));
	return first ? first->value : NULL;
}

void options_exclude(const struct options *options, const char *a,
		     const char *b)
{
	if (option_next(options, a, NULL) && option_next(options, b, NULL))
		errx(EXIT_USAGE, "give either --%s or --%s", a, b);
}
