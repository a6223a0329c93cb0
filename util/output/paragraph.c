/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fatal.h"
#include "output/paragraph.h"

/* With the blanks before it. */
static size_t word_length(const char *text)
{
	size_t len = strspn(text, " ");

	len += strcspn(text + len, " ,");
	return len + (text[len] == ',');
}

void print_paragraph(size_t width, const char *lead, size_t indent,
		     const char *fmt, ...)
{
	size_t column = strlen(lead);
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);

	fputs(lead, stdout);
	for (const char *word = need_memory(text); *word;) {
		size_t len = word_length(word);

		if (word != text && column + len > width) {
			word += strspn(word, " ");
			len = word_length(word);
			printf("\n%*s", (int) indent, "");
			column = indent;
		}
		fwrite(word, 1, len, stdout);
		column += len;
		word += len;
	}
	putchar('\n');
	free(text);
}
