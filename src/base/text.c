/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

void text_append(char *buf, size_t size, const char *fmt, ...)
{
	size_t len = strlen(buf);
	va_list args;

	va_start(args, fmt);
	vsnprintf(buf + len, size - len, fmt, args);
	va_end(args);
}

struct sentence sentence(const char *fmt, ...)
{
	struct sentence out;
	va_list args;

	va_start(args, fmt);
	vsnprintf(out.text, sizeof(out.text), fmt, args);
	va_end(args);
	return out;
}

void text_mask_controls(char *text)
{
	for (unsigned char *c = (unsigned char *) text; *c; c++) {
		/* U+0080 to U+009F in UTF-8 */
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] <= 0x9f)
			c[0] = c[1] = '?';
		else if (*c < ' ' || *c == 0x7f)
			*c = '?';
	}
}

/* FNV-1a */
uint32_t text_hash(const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char) *text) * 16777619U;
	return hash;
}

struct decimal_text decimal_text(uint64_t thousandths)
{
	struct decimal_text out;
	int len = snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%03u",
			   thousandths / 1000,
			   (unsigned int) (thousandths % 1000));

	while (out.text[len - 1] == '0')
		len--;
	out.text[out.text[len - 1] == '.' ? len - 1 : len] = '\0';
	return out;
}
