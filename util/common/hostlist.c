/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/common.h"

#define MAX_DIGITS 18
#define MAX_NAME 255
#define SEPARATORS "," SPAN_BLANKS

/* The number that varies is seldom further from the end, as in n01-ib0.pod2. */
#define NUMBERS_TRIED 4

struct host {
	const char *name;
	size_t start, digits; /* of its number; none if it does not fold */
	uint64_t number;
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* At its last number but skip, or else its first. */
static struct host split(const char *name, size_t skip)
{
	struct host host = {.name = name};
	size_t at = strlen(name);

	for (size_t i = 0; i <= skip; i++) {
		size_t end;

		while (at && !is_digit(name[at - 1]))
			at--;
		for (end = at; at && is_digit(name[at - 1]);)
			at--;
		if (end > at)
			host = (struct host){name, at, end - at, 0};
	}

	/* Brackets around such a name's number would read as something else. */
	if (!host.digits || host.digits > MAX_DIGITS || strpbrk(name, "[], "))
		return (struct host){.name = name, .start = strlen(name)};
	host.number = strtoull(name + host.start, NULL, 10);
	return host;
}

static const char *suffix_of(const struct host *host)
{
	return host->name + host->start + host->digits;
}

static int by_pattern(const struct host *a, const struct host *b)
{
	int order = memcmp(a->name, b->name,
			   a->start < b->start ? a->start : b->start);

	if (order || a->start != b->start)
		return order ? order : COMPARE(a->start, b->start);
	if (!a->digits != !b->digits)
		return COMPARE(a->digits, b->digits);
	return strcmp(suffix_of(a), suffix_of(b));
}

static int by_number(const void *left, const void *right)
{
	const struct host *a = left, *b = right;
	int order = by_pattern(a, b);

	if (order)
		return order;
	return a->digits != b->digits ? COMPARE(a->digits, b->digits) :
					COMPARE(a->number, b->number);
}

/* 10 follows 9 and 100 follows 099, but 02 does not follow 1. */
static bool follows(const struct host *a, const struct host *b)
{
	return b->number == a->number + 1 &&
	       (a->digits == b->digits || b->name[b->start] != '0');
}

static void print_ranges(FILE *out, const struct host *hosts, size_t count)
{
	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first; last + 1 < count &&
				   follows(&hosts[last], &hosts[last + 1]);)
			last++;
		fprintf(out, "%s%0*" PRIu64, first ? "," : "",
			(int) hosts[first].digits, hosts[first].number);
		if (last > first)
			fprintf(out, "-%0*" PRIu64, (int) hosts[last].digits,
				hosts[last].number);
	}
}

static char *fold(const struct host *hosts, size_t count)
{
	char *text = NULL, *prefix;
	size_t size, end;
	FILE *out = need_memory(open_memstream(&text, &size));

	for (size_t first = 0; first < count; first = end) {
		for (end = first + 1; end < count && hosts[first].digits &&
				      !by_pattern(&hosts[first], &hosts[end]);)
			end++;
		fputs(first ? "," : "", out);
		if (end == first + 1) {
			fputs(printable(hosts[first].name).text, out);
			continue;
		}
		prefix = need_memory(
			strndup(hosts[first].name, hosts[first].start));
		fprintf(out, "%s[", printable(prefix).text);
		print_ranges(out, hosts + first, end - first);
		fprintf(out, "]%s", printable(suffix_of(&hosts[first])).text);
		free(prefix);
	}
	fclose(out);
	return need_memory(text);
}

char *hostlist_fold(const json_t *names, size_t count)
{
	char *shortest = NULL;
	struct host *hosts;

	need_memory(ARRAY_NEW(hosts, count));
	for (size_t skip = 0; skip < NUMBERS_TRIED; skip++) {
		char *text;

		for (size_t i = 0; i < count; i++)
			hosts[i] = split(
				json_string_value(json_array_get(names, i)),
				skip);
		qsort(hosts, count, sizeof(*hosts), by_number);
		text = fold(hosts, count);
		if (shortest && strlen(shortest) <= strlen(text)) {
			free(text);
			continue;
		}
		free(shortest);
		shortest = text;
	}
	free(hosts);
	return shortest;
}

/* Adds the names that begin with name and go on by the pattern. */
static const char *expand(json_t *names, const char *name, struct span pattern)
{
	struct span text = span_take_until(&pattern, "[]"), ranges;
	struct sentence start =
		sentence("%s%.*s", name, (int) text.len, text.text);
	const char *error = NULL;
	bool opens;

	if (strlen(start.text) >= MAX_NAME)
		return "has too long a name";
	if (json_array_size(names) >= HOSTLIST_MAX_NAMES)
		return "names more than " TEXT_OF(HOSTLIST_MAX_NAMES) " nodes";
	if (!pattern.len) {
		json_append(names, json_string_nocheck(start.text));
		return NULL;
	}
	opens = span_skip(&pattern, "[");
	ranges = span_take_until(&pattern, "[]");
	if (!opens || !span_skip(&pattern, "]"))
		return "has an unmatched bracket";

	do {
		uint64_t first = 0, last;
		size_t digits;

		span_skip_any(&ranges, " ");
		digits = ranges.len;
		span_take_number(&ranges, 10, UINT32_MAX, &first);
		digits -= ranges.len;
		last = first;
		if ((span_skip(&ranges, "-") &&
		     !span_take_number(&ranges, 10, UINT32_MAX, &last)) ||
		    !digits || last < first ||
		    (ranges.len && *ranges.text != ','))
			return "has a bad range; write it as in n[01-16,18]";
		for (; !error && first <= last; first++)
			error = expand(names,
				       sentence("%s%0*" PRIu64, start.text,
						(int) digits, first)
					       .text,
				       pattern);
	} while (!error && span_skip(&ranges, ","));
	return error;
}

json_t *hostlist_expand(const char *list, const char **error)
{
	json_t *names = json_array();

	for (*error = NULL; !*error && *(list += strspn(list, SEPARATORS));) {
		struct span pattern = {list, 0};

		for (bool in_range = false;
		     *list && (in_range || !strchr(SEPARATORS, *list)); list++)
			in_range = *list == '[' || (in_range && *list != ']');
		pattern.len = (size_t) (list - pattern.text);
		*error = expand(names, "", pattern);
	}
	if (!*error)
		return names;
	json_decref(names);
	return NULL;
}
