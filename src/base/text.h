/* SPDX-License-Identifier: BSD-2-Clause */
/* Making text for people. */
#ifndef NICAFF_BASE_TEXT_H
#define NICAFF_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(fmt, args) __attribute__((format(printf, fmt, args)))

/* A macro's value as a string. */
#define TEXT_OF(macro) TEXT_OF_VALUE(macro)
#define TEXT_OF_VALUE(value) #value

/* Adds to the string in buf what fits. */
void text_append(char *buf, size_t size, const char *fmt, ...)
	PRINTF_LIKE(3, 4);

/* Returned by value, so that it can stand in an argument list. */
struct sentence {
	char text[256];
};

struct sentence sentence(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* Makes each control character a "?", so that none can drive a terminal. */
void text_mask_controls(char *text);

uint32_t text_hash(const char *text);

/* Thousandths as a short decimal: Mb/s as Gb/s, MT/s as GT/s. */
struct decimal_text {
	char text[28];
};

struct decimal_text decimal_text(uint64_t thousandths);

#endif
