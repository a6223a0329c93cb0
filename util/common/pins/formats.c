/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "common/options.h"
#include "common/text.h"
#include "common/pins/formats.h"

static bool is_utf8(const char *text)
{
	json_t *string = json_string(text);

	json_decref(string);
	return string != NULL;
}

/* How many bytes at the start could drive a terminal. */
static size_t control_length(const char *text, bool utf8)
{
	const unsigned char *c = (const unsigned char *) text;

	if (*c < ' ' || *c == 0x7f || (*c > 0x7f && !utf8))
		return 1;
	return c[0] == 0xc2 && c[1] <= 0x9f ? 2 : 0;
}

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

static void print_for_sh(const struct pin *pin)
{
	if (!pin->value) {
		printf("unset %s\n", pin->variable);
		return;
	}
	printf("export %s=", pin->variable);
	print_quoted(pin->value);
	putchar('\n');
}

static void print_for_slurm(const struct pin *pin)
{
	if (pin->value)
		printf("export %s=%s\n", pin->variable, pin->value);
	else
		printf("unset %s\n", pin->variable);
}

/* It has no way to unset, and to UCX an empty list means no device. */
static void print_for_dotenv(const struct pin *pin)
{
	if (pin->value)
		printf("%s=%s\n", pin->variable, pin->value);
}

static const struct format formats[] = {
	{"sh", NULL, print_for_sh, false},
	{"slurm", is_one_plain_line, print_for_slurm, true},
	{"dotenv", needs_no_quotes, print_for_dotenv, false},
};

const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || span_is(span_of(name), formats[i].name))
			return &formats[i];
	errx(EXIT_USAGE, "unknown format \"%s\"; use sh, slurm or dotenv",
	     printable(name).text);
}

bool format_print(const struct format *format, const struct pins *changes)
{
	for (size_t i = 0; format->carries && i < changes->count; i++) {
		const struct pin *pin = &changes->items[i];

		if (pin->value && !format->carries(pin->value)) {
			warnx("the %s format cannot carry %s \"%s\", so "
			      "nothing is pinned; write it without blanks or "
			      "special characters, or use exec",
			      format->name, pin->variable,
			      printable(pin->value).text);
			return false;
		}
	}
	for (size_t i = 0; i < changes->count; i++)
		format->print(&changes->items[i]);
	return true;
}
