/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "common/paragraph.h"
#include "common/table.h"

/* With the blanks before it. */
static size_t word_length(const char *text)
{
	size_t len = strspn(text, " ");

	len += strcspn(text + len, " ,");
	return len + (text[len] == ',');
}

static void write_paragraph(FILE *out, size_t width, const char *lead,
			    size_t indent, const char *fmt, va_list args)
{
	size_t column = strlen(lead);
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	fputs(lead, out);
	for (const char *word = need_memory(text); word[strspn(word, " ")];) {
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

void print_paragraph(size_t width, const char *lead, size_t indent,
		     const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_paragraph(stdout, width, lead, indent, fmt, args);
	va_end(args);
}

void print_wrapped(FILE *out, size_t indent, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_paragraph(out, table_screen_width(), "", indent, fmt, args);
	va_end(args);
}
