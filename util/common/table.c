/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/span.h"
#include "common/fatal.h"
#include "common/table.h"

static bool wants_colour(void)
{
	return isatty(STDOUT_FILENO) && !span_of(getenv("NO_COLOR")).len &&
	       !span_is(span_of(getenv("TERM")), "dumb");
}

struct libscols_table *table_new(void)
{
	struct libscols_table *table = need_memory(scols_new_table());

	/* A cut name or address is worse than a long line. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_colors(table, wants_colour());
	return table;
}

void table_add_column(struct libscols_table *table, const char *name, int flags)
{
	need_memory(scols_table_new_column(table, name, 0, flags));
}

struct libscols_line *table_add_line(struct libscols_table *table)
{
	return need_memory(scols_table_new_line(table, NULL));
}

struct libscols_cell *table_add_cell(struct libscols_line *line,
				     const char *fmt, ...)
{
	struct libscols_cell *cell = scols_line_get_cell(line, 0);
	va_list args;
	char *text;

	for (size_t i = 1; scols_cell_get_data(cell); i++)
		cell = scols_line_get_cell(line, i);
	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	scols_cell_refer_data(cell, need_memory(text));
	return cell;
}

size_t table_screen_width(void)
{
	struct libscols_table *table = table_new();
	size_t width = scols_table_get_termwidth(table);

	scols_unref_table(table);
	return width;
}

size_t table_width(struct libscols_table *table)
{
	int coloured = scols_table_colors_wanted(table);
	struct span rest, line;
	char *text = NULL;
	size_t width = 0;

	scols_table_enable_colors(table, false);
	scols_print_table_to_string(table, &text);
	scols_table_enable_colors(table, coloured);

	rest = span_of(text);
	while (span_next(&rest, "\n", &line))
		if (line.len > width)
			width = line.len;
	free(text);
	return width;
}

void table_print(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}
