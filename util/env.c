/* SPDX-License-Identifier: BSD-2-Clause */
/* env and exec: putting the pins into an environment. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "pins.h"
#include "output/text.h"

/*
 * Holds a hash for each variable that we set, so that a second run inside the
 * first can tell those from the user's own and replace them.
 */
#define MARKS_VARIABLE "NICAFF_PINNED"

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct mark {
	char text[10];
};

/* A NULL value unsets the variable. */
typedef void export_fn(const char *variable, const char *value);

static struct mark mark_of(const char *variable, const char *value)
{
	struct mark mark;

	snprintf(mark.text, sizeof(mark.text), "%08" PRIx32 ".",
		 text_hash(variable) ^ text_hash(value));
	return mark;
}

static bool is_from_outer_run(const char *variable)
{
	const char *marks = getenv(MARKS_VARIABLE), *value = getenv(variable);

	return marks && value && strstr(marks, mark_of(variable, value).text);
}

static bool is_device(const struct pin *pin)
{
	return pin->variable == setting_names[SETTING_DEVICE].variable;
}

static bool must_stay(struct invocation *invocation, const struct pin *pin)
{
	const char *old = getenv(pin->variable);
	struct reports reports = {0};

	if (!old || !*old || pin->from_option ||
	    option_value(&invocation->options, "force") ||
	    is_from_outer_run(pin->variable))
		return false;

	/* The device that is set is the one that the choice was made for. */
	if (pin->value && !span_is(span_of(old), pin->value) && !is_device(pin))
		report_add(&reports, REPORT_BAD_SETTING, "--force replaces it",
			   "%s is already set, so it stays", pin->variable);
	invocation_say(invocation, &reports);
	return true;
}

static bool export_pins(struct invocation *invocation, export_fn *export)
{
	char marks[PINS_MAX * sizeof(struct mark)] = "";
	struct pins pins;
	bool chose;

	invocation->voice.say = say_on_stderr;
	if (!invocation->options.settings[SETTING_DEVICE] &&
	    is_from_outer_run(setting_names[SETTING_DEVICE].variable))
		unless_short(
			settings_give(&invocation->snapshot.config.settings,
				      SETTING_DEVICE, NULL));
	chose = pins_make(&pins, invocation);

	for (const struct pin *pin = pins.items; pin < pins.items + pins.count;
	     pin++) {
		if (must_stay(invocation, pin) ||
		    (!pin->value && !getenv(pin->variable)))
			continue;
		export(pin->variable, pin->value);

		/* What the user asked for holds for inner runs too. */
		if (pin->value &&
		    (is_device(pin) ? pins.follows_rank : !pin->from_option))
			strcat(marks, mark_of(pin->variable, pin->value).text);
	}
	if (chose)
		export(MARKS_VARIABLE, marks);
	pins_free(&pins);
	return chose;
}

static void print_for_shell(const char *variable, const char *value)
{
	if (!value) {
		printf("unset %s\n", variable);
		return;
	}
	printf("export %s='", variable);
	for (; *value; value++) {
		if (*value == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*value);
	}
	puts("'");
}

static int run_env(struct invocation *invocation)
{
	return export_pins(invocation, print_for_shell) ? EXIT_SUCCESS :
							  EXIT_FAILURE;
}

static void set_variable(const char *variable, const char *value)
{
	if (value ? setenv(variable, value, 1) : unsetenv(variable))
		need_memory(NULL);
}

static int run_exec(struct invocation *invocation)
{
	char **program = invocation->options.operands;
	int error;

	/* A job that runs unpinned, and was told why, beats one that fails. */
	export_pins(invocation, set_variable);
	execvp(program[0], program);
	error = errno;
	warnx("cannot run %s: %s", printable(program[0]).text, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static const struct command_option options[] = {
	{"force", NULL, "replace variables that are set"},
	{"nccl-per-node", NULL, "give NCCL the NICs of all GPUs"},
	{0},
};

const struct command env_command = {
	.name = "env",
	.help = "this rank's choice for NCCL, UCX and NVSHMEM",
	.options = options,
	.run = run_env,
};

const struct command exec_command = {
	.name = "exec",
	.operands = OPERANDS_PROGRAM,
	.operand = "-- COMMAND...",
	.help = "run a command with those variables",
	.options = options,
	.run = run_exec,
};
