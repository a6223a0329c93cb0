/* SPDX-License-Identifier: BSD-2-Clause */
/* env: printing the pins for a shell, a TaskProlog or a container. */
#include "common/pins/pins.h"

static bool is_one_plain_line(const char *value)
{
	bool utf8 = is_utf8(value);

	while (*value && !control_length(value, utf8))
		value++;
	return !*value;
}

/* Docker keeps quotes and other readers remove them, so none can be used. */
static bool needs_no_quotes(const char *value)
{
	return is_one_plain_line(value) && !strpbrk(value, " \"#$&'();<>\\`|~");
}

static void print_quoted(const char *value)
{
	bool utf8 = is_utf8(value);

	putchar('\'');
	while (*value) {
		/* A command substitution would lose a newline. */
		size_t len = *value == '\n' ? 0 : control_length(value, utf8);

		if (len) {
			fputs("'\"$(printf '", stdout);
			while (len--)
				printf("\\%03o", (unsigned char) *value++);
			fputs("')\"'", stdout);
		} else if (*value == '\'') {
			fputs("'\\''", stdout);
			value++;
		} else {
			putchar(*value++);
		}
	}
	putchar('\'');
}

static const struct format {
	const char *name;
	bool (*carries)(const char *value); /* NULL if it quotes */
	bool is_script;			    /* with export and unset */
	enum pin_user user;
} formats[] = {
	{"sh", NULL, true, PINS_FOR_ENV},
	{"slurm", is_one_plain_line, true, PINS_FOR_TASK_PROLOG},
	{"dotenv", needs_no_quotes, false, PINS_FOR_ENV},
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || span_is(span_of(name), formats[i].name))
			return &formats[i];
	refuse_value("format", name, "use sh, slurm or dotenv");
}

static bool can_carry(const struct format *format, const char *pin)
{
	const char *value = strchr(pin, '=');

	if (!value || !format->carries || format->carries(value + 1))
		return true;
	warnx("the %s format cannot carry %s, so nothing is pinned; write it "
	      "without blanks or special characters, or use exec",
	      format->name, printable(pin).text);
	return false;
}

static void print_pin(const struct format *format, const char *pin)
{
	const char *value = strchr(pin, '=');

	if (value && !format->carries) {
		printf("export %.*s=", (int) (value - pin), pin);
		print_quoted(value + 1);
		putchar('\n');
	} else if (format->is_script) {
		printf("%s %s\n", value ? "export" : "unset", pin);
	} else if (value) {
		puts(pin);
	}
}

static int run_env(struct invocation *invocation)
{
	const struct format *format =
		find_format(option_value(&invocation->options, "format"));
	struct pins pins;
	bool chose = pins_find(&pins, invocation, format->user), fits = true;
	const char *pin = NULL;

	while (fits && (pin = argz_next(pins.envz, pins.len, pin)))
		fits = can_carry(format, pin);
	while (fits && (pin = argz_next(pins.envz, pins.len, pin)))
		print_pin(format, pin);

	/* Slurm fails a task whose prolog fails. */
	return (chose && fits) || format->user == PINS_FOR_TASK_PROLOG ?
		       EXIT_SUCCESS :
		       EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"format", "sh|slurm|dotenv",
	 "for eval (the default), a TaskProlog or --env-file"},
	PIN_OPTIONS,
	{0},
};

const struct command env_command = {
	.name = "env",
	.summary = "print those variables, for a shell or a Slurm TaskProlog",
	.help = "Prints the variables that put NCCL, UCX, NVSHMEM and "
		"libfabric on this rank's NIC.",
	.example = "eval \"$(fi_affinity env --device gpu:0)\"",
	.options = options,
	.settings = TAKES_ALL,
	.starts_itself = true,
	.run = run_env,
};
