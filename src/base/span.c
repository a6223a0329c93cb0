/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <string.h>

#include "base/span.h"

static int lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_any(char c, const char *chars)
{
	return c && strchr(chars, c);
}

static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned int) (c - '0');
	if (lower(c) >= 'a' && lower(c) <= 'f')
		return (unsigned int) (lower(c) - 'a' + 10);
	return UINT_MAX;
}

struct span span_of(const char *str)
{
	return (struct span){str ? str : "", str ? strlen(str) : 0};
}

void span_copy(struct span span, char *buf, size_t size)
{
	size_t len = span.len < size ? span.len : size - 1;

	memcpy(buf, span.text, len);
	buf[len] = '\0';
}

struct span span_trim(struct span span)
{
	static const char padding[] = SPAN_BLANKS "\"'";

	span_skip_any(&span, padding);
	while (span.len && is_any(span.text[span.len - 1], padding))
		span.len--;
	return span;
}

bool span_is_prefix_of(struct span span, const char *word)
{
	for (size_t i = 0; i < span.len; i++)
		if (!word[i] || lower(span.text[i]) != lower(word[i]))
			return false;
	return true;
}

bool span_is(struct span span, const char *word)
{
	return span_is_prefix_of(span, word) && !word[span.len];
}

bool span_skip(struct span *span, const char *prefix)
{
	struct span head = {span->text, strlen(prefix)};

	if (head.len > span->len || !span_is(head, prefix))
		return false;
	span_advance(span, head.len);
	return true;
}

void span_advance(struct span *span, size_t len)
{
	span->text += len;
	span->len -= len;
}

void span_skip_any(struct span *span, const char *chars)
{
	while (span->len && is_any(*span->text, chars))
		span_advance(span, 1);
}

struct span span_take_until(struct span *span, const char *chars)
{
	struct span head = {span->text, 0};

	while (head.len < span->len && !is_any(head.text[head.len], chars))
		head.len++;
	span_advance(span, head.len);
	return head;
}

struct span span_take_line(struct span *span)
{
	struct span line = span_take_until(span, "\r\n");

	span_skip(span, "\r");
	span_skip(span, "\n");
	return line;
}

bool span_next(struct span *rest, const char *separators, struct span *field)
{
	span_skip_any(rest, separators);
	*field = span_take_until(rest, separators);
	return field->len;
}

bool span_take_number(struct span *span, unsigned int base, uint64_t max,
		      uint64_t *value)
{
	uint64_t total = 0;
	size_t len;

	for (len = 0; len < span->len; len++) {
		unsigned int digit = digit_value(span->text[len]);

		if (digit >= base)
			break;
		if (digit > max || total > (max - digit) / base)
			return false;
		total = total * base + digit;
	}
	if (!len)
		return false;
	span_advance(span, len);
	*value = total;
	return true;
}

bool span_take_thousandths(struct span *span, uint64_t *value)
{
	if (!span_take_number(span, 10, UINT32_MAX, value))
		return false;
	*value *= 1000;
	if (!span_skip(span, "."))
		return true;
	for (uint64_t weight = 100; span->len && digit_value(*span->text) < 10;
	     weight /= 10) {
		*value += weight * digit_value(*span->text);
		span_advance(span, 1);
	}
	return true;
}

bool span_to_int(struct span span, int *value)
{
	uint64_t number;

	if (!span_take_number(&span, 10, INT_MAX, &number) || span.len)
		return false;
	*value = (int) number;
	return true;
}
