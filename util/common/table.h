/* SPDX-License-Identifier: BSD-2-Clause */
/* Tables, through libsmartcols, and prose that fits the screen. */
#ifndef NICAFF_UTIL_COMMON_TABLE_H
#define NICAFF_UTIL_COMMON_TABLE_H

#include <libsmartcols.h>

#include "common/common.h"

/* It has colour on a terminal alone. */
struct libscols_table *table_new(void);
void table_add_column(struct libscols_table *table, const char *name,
		      int flags);

/* As in "NIC >Gb/s", where ">" aligns a column to the right. */
void table_add_columns(struct libscols_table *table, const char *names);

/* Those whose cells all hold "-" or nothing. */
void table_hide_empty_columns(struct libscols_table *table);

struct libscols_line *table_add_line(struct libscols_table *table);

/* Fills the line's first empty cell. */
struct libscols_cell *table_add_cell(struct libscols_line *line,
				     const char *fmt, ...) PRINTF_LIKE(2, 3);

/* The terminal's, else $COLUMNS, else 80. */
size_t table_screen_width(void);
size_t table_width(struct libscols_table *table);

/* Prints the table, and frees it. */
void table_print(struct libscols_table *table);

/*
 * Prints a paragraph, broken at blanks or after commas.  Later lines are
 * indented.  A word that is too long stays whole.
 */
void print_wrapped(FILE *out, size_t indent, const char *fmt, ...)
	PRINTF_LIKE(3, 4);

/* From now on, a paragraph is one line. */
void stop_wrapping(void);

#endif
