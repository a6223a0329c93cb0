/* SPDX-License-Identifier: BSD-2-Clause */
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

void table_add_columns(struct libscols_table *table, const char *names)
{
	for (struct span rest = span_of(names), name;
	     span_next(&rest, " ", &name);) {
		int flags = span_skip(&name, ">") ? SCOLS_FL_RIGHT : 0;

		table_add_column(table, sentence("%.*s", SPAN_ARG(name)).text,
				 flags);
	}
}

void table_hide_empty_columns(struct libscols_table *table)
{
	struct libscols_iter *lines =
		need_memory(scols_new_iter(SCOLS_ITER_FORWARD));

	for (size_t i = 0; i < scols_table_get_ncols(table); i++) {
		struct libscols_line *line;
		bool empty = true;

		scols_reset_iter(lines, SCOLS_ITER_FORWARD);
		while (empty && !scols_table_next_line(table, lines, &line)) {
			const char *text = scols_cell_get_data(
				scols_line_get_cell(line, i));

			empty = !text || !strcmp(text, "-");
		}
		if (empty)
			scols_column_set_flags(scols_table_get_column(table, i),
					       SCOLS_FL_HIDDEN);
	}
	scols_free_iter(lines);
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

	for (size_t i = 1; scols_cell_get_data(cell); i++)
		cell = scols_line_get_cell(line, i);
	va_start(args, fmt);
	scols_cell_refer_data(cell, text_vnew(fmt, args));
	va_end(args);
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
	if (!scols_table_is_empty(table))
		scols_print_table(table);
	scols_unref_table(table);
}
