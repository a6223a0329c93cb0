/* SPDX-License-Identifier: BSD-2-Clause */
/* Help and shell completion, from what the commands declare. */
#include "common/commands.h"
#include "common/table.h"

#define HELP_COLUMN 24

void print_top_help(void)
{
	puts("Usage: fi_affinity [COMMAND] [OPTION...]\n"
	     "Shows which RDMA NIC each GPU gets, and gives it to the GPU's "
	     "rank.\n");
	for (const struct command *const *each = commands; *each; each++)
		printf("  %-9s %s\n", (*each)->name, (*each)->summary);
	puts("\n"
	     "  fi_affinity help COMMAND    its options, and an example\n"
	     "  fi_affinity --version       the version\n"
	     "  man fi_affinity             the manual");
}

static void print_option(const struct command_option *option)
{
	struct sentence words = sentence("  --%s %s", option->name,
					 option->value ? option->value : "");
	bool fits = strlen(words.text) < HELP_COLUMN;

	if (!fits)
		puts(words.text);
	print_wrapped(stdout, HELP_COLUMN, "%-*s%s", HELP_COLUMN,
		      fits ? words.text : "", option->help);
}

void print_command_help(const struct command *command)
{
	const struct command_option *option = command->options;
	size_t index = 0;

	printf("Usage: fi_affinity %s [OPTION...]%s%s\n", command->name,
	       command->operand ? " " : "",
	       command->operand ? command->operand : "");
	print_wrapped(stdout, 0, "%s", command->help);
	printf("\nExample:\n  %s\n\nOptions:\n", command->example);
	for (; option && option->name; option++, index++)
		print_option(option);
	puts("\nSettings, in place of their variables in "
	     "fi_verbs_affinity(7):");
	while ((option = command_option(command, index++)))
		print_option(option);
}

/* Words in capitals stand for something else. */
static void print_values(const char *value)
{
	struct span rest = span_of(value), word;

	if (strstr(value, "TARGET"))
		rest = span_of("cpu|gpu:rank");
	while (span_next(&rest, "|", &word))
		if (*word.text >= 'a')
			printf("%.*s\n", SPAN_ARG(word));
}

void print_completions(char **words)
{
	const struct command_option *option;
	const struct command *command = NULL;
	const char *last = "";

	for (; words[0] && words[1]; words++) {
		last = *words;
		if (!command)
			command = command_find(last);
	}
	option = command_find_option(command ? command : commands[0],
				     last + strspn(last, "-"));
	if (*last == '-' && option && option->value) {
		print_values(option->value);
	} else if (*words && **words == '-') {
		puts(command ? "--help" : "--help\n--version");
		command = command ? command : commands[0];
		for (size_t i = 0; (option = command_option(command, i)); i++)
			printf("--%s\n", option->name);
	} else if (!command) {
		puts("help");
		for (size_t i = 0; commands[i]; i++)
			puts(commands[i]->name);
	} else if (command->operands == OPERANDS_TARGET) {
		print_values(command->operand);
	}
}
