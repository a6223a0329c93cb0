/* SPDX-License-Identifier: BSD-2-Clause */
/* Prose on standard output, broken to fit a width. */
#ifndef NICAFF_UTIL_OUTPUT_PARAGRAPH_H
#define NICAFF_UTIL_OUTPUT_PARAGRAPH_H

#include "base/text.h"

/*
 * Prints the lead and then the text, broken at blanks or after commas.  Later
 * lines are indented.  A word that is too long stays whole.
 */
void print_paragraph(size_t width, const char *lead, size_t indent,
		     const char *fmt, ...) PRINTF_LIKE(4, 5);

#endif
