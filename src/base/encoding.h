/* SPDX-License-Identifier: BSD-2-Clause */
/* Text as editors, spreadsheets and web pages hand it over. */
#ifndef NICAFF_BASE_ENCODING_H
#define NICAFF_BASE_ENCODING_H

#include "base/file.h"

/*
 * Makes the text UTF-8, with blanks for byte order marks.  Returns 0, -ENOMEM,
 * or -EINVAL if it is not text.
 */
int text_decode(struct file_text *text);

/* The same, with blanks for curly quotes and special spaces too. */
int text_clean(struct file_text *text);

/* Overwrites every occurrence of a string with blanks. */
void text_blank(struct file_text *text, const char *string);

#endif
