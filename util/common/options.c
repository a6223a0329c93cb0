/* SPDX-License-Identifier: BSD-2-Clause */
#include "config.h"

#include <assert.h>
#include <getopt.h>

#include "common/commands.h"

/* getopt's value for an option: its place in the table is added to this. */
#define FIRST_LONG_OPTION 0x100
#define MAX_OPTIONS 64

struct parser {
	struct option table[MAX_OPTIONS];
	bool is_list[MAX_OPTIONS];
};

static _Noreturn void refuse(const struct options *options,
			     struct sentence problem)
{
	errx(EXIT_USAGE, "%s; see fi_affinity %s%s--help",
	     printable(problem.text).text,
	     options->command ? options->command->name : "",
	     options->command ? " " : "");
}

void refuse_value(const char *name, const char *value, const char *remedy)
{
	errx(EXIT_USAGE, "--%s cannot be \"%s\"; %s", name,
	     printable(value).text, remedy);
}

static _Noreturn void exit_after_printing(void)
{
	exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* Options may come before their command, so getopt knows every command's. */
static void make_table(struct parser *parser)
{
	const struct command_option *option;
	struct option *table = parser->table;

	for (const struct command *const *each = commands; *each; each++) {
		for (size_t i = 0; (option = command_option(*each, i)); i++) {
			int at = 0;

			while (table[at].name &&
			       strcmp(table[at].name, option->name) != 0)
				at++;
			assert(at + 1 < MAX_OPTIONS);
			table[at] =
				(struct option){option->name, !!option->value,
						NULL, FIRST_LONG_OPTION + at};
			parser->is_list[at] =
				option->value && strstr(option->value, "...");
		}
	}
}

const char *option_value(const struct options *options, const char *name)
{
	return json_string_value(json_object_get(options->given, name));
}

static void give(struct options *options, const char *name, const char *value,
		 bool is_list)
{
	const char *earlier = option_value(options, name);
	char *text;

	if (earlier && !is_list && strcmp(earlier, value) != 0)
		refuse(options, sentence("give --%s only once", name));
	earlier = earlier && is_list ? earlier : "";
	text = text_new("%s%s%s", earlier, *earlier && *value ? "," : "",
			value);
	json_object_set_new(options->given, name, json_string_nocheck(text));
	free(text);
}

static void take_option(struct options *options, const struct parser *parser,
			int code, const char *word)
{
	int at = code - FIRST_LONG_OPTION;

	if (at >= 0) {
		give(options, parser->table[at].name, optarg ? optarg : "",
		     parser->is_list[at]);
	} else if (code == 'h') {
		give(options, "help", "", false);
	} else if (code == 'V') {
		puts("fi_affinity (nicaff) " VERSION);
		exit_after_printing();
	} else {
		refuse(options,
		       sentence("option \"%.80s\" %s", word,
				code == ':' ? "needs a value" :
				optopt >= FIRST_LONG_OPTION ?
					      "takes no value" :
					      "is unknown or ambiguous"));
	}
}

/* Returns whether it begins a program's own line. */
static bool take_word(struct options *options, char *word)
{
	const struct command *command = options->command;

	if (!command) {
		options->command = command_find(word);
		if (!strcmp(word, "help"))
			give(options, "help", "", false);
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
		give(options, "device", word, false);
	return command->operands >= OPERANDS_PROGRAM;
}

/* Options may stand anywhere before "--" or the program to run. */
static void take_arguments(struct options *options, int argc, char **argv)
{
	struct parser parser = {.table = {{"help", no_argument, NULL, 'h'},
					  {"version", no_argument, NULL, 'V'}}};
	bool only_words = false;

	make_table(&parser);
	while (optind < argc) {
		const char *word = argv[optind];
		int code = only_words ? -1 :
					getopt_long(argc, argv, "+:hV",
						    parser.table, NULL);

		if (code != -1)
			take_option(options, &parser, code, word);
		else if (!only_words && !strcmp(word, "--"))
			only_words = true;
		else
			only_words |= take_word(options, argv[optind++]);
	}
}

static void check_fit(const struct options *options)
{
	const struct command *command = options->command;
	const json_t *value;
	const char *name;

	json_object_foreach(options->given, name, value)
		if (!command_find_option(command, name))
			refuse(options, sentence("%s does not take --%s",
						 command->name, name));
	if (!options->operand_count && command->operands >= OPERANDS_ONE &&
	    command->operands <= OPERANDS_PROGRAM)
		refuse(options, sentence("%s needs %s", command->name,
					 command->operand));
	options_exclude(options, "from", "tree");
}

/* NULL unless it was given. */
static char *setting_value(const struct options *options, enum setting setting)
{
	const struct command_option *option = &setting_options[setting];
	const char *value = option_value(options, option->name);
	int number;

	if (setting == SETTING_DEVICE &&
	    span_to_int(span_trim(span_of(value)), &number))
		return text_new("gpu:%d", number);
	return value ? text_new("%s", option->value ? value : "1") : NULL;
}

/* A mistyped option is a usage error, where a variable gets only a warning. */
static void check_settings(const struct options *options)
{
	const char *device = options->settings[SETTING_DEVICE];
	const char *policy = options->settings[SETTING_POLICY];
	const char *provider = option_value(options, "provider");
	struct target target;

	if (!nic_kind_find(provider))
		refuse_value("provider", provider, "use verbs, efa or cxi");
	if (device && *device && !target_parse(span_of(device), &target))
		errx(EXIT_USAGE, "\"%s\" is not a device; give " TARGET_FORMS,
		     printable(device).text);
	if (policy_parse(policy) == POLICY_INVALID)
		refuse_value("policy", policy, "use " POLICY_NAMES);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *value = options->settings[setting];

		if (config_remedy(setting, value))
			refuse_value(setting_options[setting].name, value,
				     config_remedy(setting, value));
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
		settings[SETTING_POLICY] = text_new("manual");
	if (policy_parse(settings[SETTING_POLICY]) != POLICY_MANUAL)
		refuse(options, sentence("--config is for --policy manual"));
}

void options_parse(struct options *options, int argc, char **argv)
{
	/* For the shell's completion script alone. */
	if (argc > 1 && !strcmp(argv[1], "--complete")) {
		print_completions(argv + 2);
		exit_after_printing();
	}
	*options = (struct options){.given = json_object()};
	need_memory(ARRAY_NEW(options->operands, (size_t) argc));
	take_arguments(options, argc, argv);
	if (option_value(options, "help")) {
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
	json_decref(options->given);
	free(options->operands);
}

double option_seconds(const struct options *options, const char *name,
		      double otherwise, double least, double most)
{
	const char *text = option_value(options, name);
	struct span rest = span_of(text);
	uint64_t milliseconds = 0;
	double seconds;

	span_take_thousandths(&rest, &milliseconds);
	span_skip(&rest, "s");
	seconds = (double) milliseconds / 1000;
	if (text && (rest.len || seconds < least || seconds > most))
		refuse_value(
			name, text,
			sentence("give seconds, from %g to %g", least, most)
				.text);
	return text ? seconds : otherwise;
}

void options_exclude(const struct options *options, const char *a,
		     const char *b)
{
	if (option_value(options, a) && option_value(options, b))
		errx(EXIT_USAGE, "give either --%s or --%s", a, b);
}
