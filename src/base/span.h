/* SPDX-License-Identifier: BSD-2-Clause */
/* Parsing of borrowed text, with no allocation and free of the locale. */
#ifndef NICAFF_BASE_SPAN_H
#define NICAFF_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPAN_BLANKS " \t\r\n"

/* The arguments of "%.*s", cut to a length that suits a message. */
#define SPAN_ARG(span) (int) ((span).len < 80 ? (span).len : 80), (span).text

struct span {
	const char *text;
	size_t len;
};

/* NULL gives an empty span. */
struct span span_of(const char *str);
void span_copy(struct span span, char *buf, size_t size);

/* Drops blanks and quotes from both ends. */
struct span span_trim(struct span span);

/* These three ignore letter case. */
bool span_is(struct span span, const char *word);
bool span_is_prefix_of(struct span span, const char *word);
bool span_skip(struct span *span, const char *prefix);

void span_advance(struct span *span, size_t len);
void span_skip_any(struct span *span, const char *chars);
struct span span_take_until(struct span *span, const char *chars);

/* Takes a line and its end, which is LF, CR or both. */
struct span span_take_line(struct span *span);

/* Takes the next field that is not empty; false when none is left. */
bool span_next(struct span *rest, const char *separators, struct span *field);

/* The take functions consume a leading number, and nothing if they fail. */
bool span_take_number(struct span *span, unsigned int base, uint64_t max,
		      uint64_t *value);

/* Reads "2.5" as 2500. */
bool span_take_thousandths(struct span *span, uint64_t *value);

/* Whether the whole span is a decimal number from 0 to INT_MAX. */
bool span_to_int(struct span span, int *value);

#endif
