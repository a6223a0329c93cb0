/* SPDX-License-Identifier: BSD-2-Clause */
/* Prose broken to fit a width. */
#ifndef NICAFF_UTIL_COMMON_PARAGRAPH_H
#define NICAFF_UTIL_COMMON_PARAGRAPH_H

#include <stdio.h>

#include "base/text.h"

/*
 * Prints the lead and then the text on standard output, broken at blanks or
 * after commas.  Later lines are indented.  A word that is too long stays
 * whole.
 */
void print_paragraph(size_t width, const char *lead, size_t indent,
		     const char *fmt, ...) PRINTF_LIKE(4, 5);

/* The same anywhere, at the screen's width and with no lead. */
void print_wrapped(FILE *out, size_t indent, const char *fmt, ...)
	PRINTF_LIKE(3, 4);

#endif
