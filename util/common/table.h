/* SPDX-License-Identifier: BSD-2-Clause */
/* Tables on standard output, through libsmartcols. */
#ifndef NICAFF_UTIL_COMMON_TABLE_H
#define NICAFF_UTIL_COMMON_TABLE_H

#include <libsmartcols.h>

#include "base/text.h"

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

#endif
