/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "summary.h"

static bool is_core(const struct entry *entry)
{
	return !strcmp(entry->provider, tested_provider);
}

char *summary_of(const struct listing *listing)
{
	const char *last = NULL;
	size_t count = 0, size;
	char *text = NULL;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; i < listing->count; i++)
		count += is_core(&listing->entries[i]);
	fprintf(out, "%zu:", count);

	for (size_t i = 0; i < listing->count; i++) {
		const struct entry *entry = &listing->entries[i];

		if (!is_core(entry) || !entry->nic[0] ||
		    (last && !strcmp(last, entry->nic)))
			continue;
		fprintf(out, "%s%s", last ? "," : "", entry->nic);
		last = entry->nic;
	}
	if (fclose(out)) {
		free(text);
		return NULL;
	}
	return text;
}

bool summary_is_valid(const char *summary)
{
	size_t digits = strspn(summary, "0123456789");

	return digits && summary[digits] == ':';
}

/* Each name follows a separator, so this steps from one to the next. */
static const char *next_separator(const char *separator)
{
	return strchr(separator + 1, ',');
}

static bool has_name(const char *summary, const char *name, size_t len)
{
	for (const char *at = strchr(summary, ':'); at; at = next_separator(at))
		if (strcspn(at + 1, ",") == len && !strncmp(at + 1, name, len))
			return true;
	return false;
}

static bool has_names_of(const char *summary, const char *other)
{
	for (const char *at = strchr(other, ':'); at; at = next_separator(at))
		if (!has_name(summary, at + 1, strcspn(at + 1, ",")))
			return false;
	return true;
}

bool summary_is_reordering(const char *a, const char *b)
{
	return !strncmp(a, b, strcspn(a, ":") + 1) && has_names_of(a, b) &&
	       has_names_of(b, a);
}
