/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/pins/pins.h"

/*
 * Words that each end in a dot: the options, and a hash for each variable that
 * was set, by which an inner run tells those from the user's own.
 */
#define RECORD_VARIABLE "NICAFF_PINNED"

static struct sentence hash_of(const char *variable, const char *value)
{
	return sentence("%08" PRIx32, text_hash(variable) ^ text_hash(value));
}

void pins_impose(struct pins *pins, const char *variable, const char *value)
{
	need_resources(-envz_add(&pins->envz, &pins->len, variable, value));
}

void pins_record(struct pins *pins, const char *word)
{
	const char *record = envz_get(pins->envz, pins->len, RECORD_VARIABLE);

	pins_impose(pins, RECORD_VARIABLE,
		    sentence("%s%s.", record ? record : "", word).text);
}

bool pins_outer_run_has(const char *word)
{
	const char *record = getenv(RECORD_VARIABLE);

	return record && strstr(record, sentence("%s.", word).text);
}

void note_that_it_stays(const char *variable, const char *file)
{
	log_line_to_stderr(sentence("%s is already set%s%.150s, so it stays; "
				    "--force replaces it",
				    variable, *file ? " in " : "", file)
				   .text);
}

void pins_set(struct pins *pins, const char *variable, const char *value)
{
	const char *users = getenv(variable);

	if (!users || !*users || pins->force) {
		pins_impose(pins, variable, value);
		pins_record(pins, hash_of(variable, value).text);
	} else if (!span_is(span_of(users), value)) {
		note_that_it_stays(variable, "");
	}
}

/* They may be for another GPU, or for another node's NICs. */
void pins_withdraw_outer_run(struct pins *pins)
{
	if (!getenv(RECORD_VARIABLE))
		return;
	for (char **entry = environ; *entry; entry++) {
		/* The record can be forged, and a shell will read the name. */
		int len = (int) strspn(*entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
		struct sentence name = sentence("%.*s", len, *entry);

		if (len && (*entry)[len] == '=' &&
		    pins_outer_run_has(
			    hash_of(name.text, *entry + len + 1).text))
			pins_impose(pins, name.text, NULL);
	}
	pins_impose(pins, RECORD_VARIABLE, NULL);
	for (char *name = NULL;
	     (name = argz_next(pins->envz, pins->len, name));)
		unsetenv(name);
}
