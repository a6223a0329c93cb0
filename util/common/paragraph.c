/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/table.h"

static bool wraps = true;

void stop_wrapping(void)
{
	wraps = false;
}

/* With the blanks before it. */
static size_t word_length(const char *text)
{
	size_t len = strspn(text, " ");

	len += strcspn(text + len, " ,");
	return len + (text[len] == ',');
}

void print_wrapped(FILE *out, size_t indent, const char *fmt, ...)
{
	size_t width = wraps ? table_screen_width() : SIZE_MAX, column = 0;
	va_list args;
	char *text;

	va_start(args, fmt);
	text = text_vnew(fmt, args);
	va_end(args);
	for (const char *word = text; word[strspn(word, " ")];) {
		size_t len = word_length(word);

		if (word != text && column + len > width) {
			word += strspn(word, " ");
			len = word_length(word);
			fprintf(out, "\n%*s", (int) indent, "");
			column = indent;
		}
		fwrite(word, 1, len, out);
		column += len;
		word += len;
	}
	fputc('\n', out);
	free(text);
}
