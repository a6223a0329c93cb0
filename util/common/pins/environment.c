/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/fatal.h"
#include "common/pins/environment.h"
#include "read/net/kinds.h"
#include "core/core.h"

/*
 * Holds a hash for each variable that we set, so that a second run inside the
 * first can tell those from the user's own and replace them.
 */
#define MARKS_VARIABLE "NICAFF_PINNED"
#define MARK_PER_NODE "per-node."
#define MARK_NCCL_PER_RANK "nccl-per-rank."
#define MARK_PROVIDER "provider-%s."

struct mark {
	char text[10];
};

static struct mark mark_of(const char *variable, const char *value)
{
	struct mark mark;

	snprintf(mark.text, sizeof(mark.text), "%08" PRIx32 ".",
		 text_hash(variable) ^ text_hash(value));
	return mark;
}

static bool has_mark(const char *mark)
{
	const char *marks = getenv(MARKS_VARIABLE);

	return marks && strstr(marks, mark);
}

/* The outer run may have been on a node with other NICs. */
static const char *provider_of_outer_run(void)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++) {
		char mark[32];

		snprintf(mark, sizeof(mark), MARK_PROVIDER,
			 nic_kinds[i].provider);
		if (has_mark(mark) && nic_kind_is_present(&nic_kinds[i]))
			return nic_kinds[i].provider;
	}
	return NULL;
}

struct pin_request request_of_outer_run(void)
{
	return (struct pin_request){.per_node = has_mark(MARK_PER_NODE),
				    .nccl_per_rank =
					    has_mark(MARK_NCCL_PER_RANK),
				    .provider = provider_of_outer_run()};
}

bool is_from_outer_run(const char *variable)
{
	const char *value = getenv(variable);

	return value && has_mark(mark_of(variable, value).text);
}

const char *users_value(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value && !is_from_outer_run(variable) ? value : NULL;
}

void note_that_it_stays(const char *variable, const char *where)
{
	char line[256];

	snprintf(line, sizeof(line),
		 "%s is already set%s, so it stays; --force replaces it",
		 variable, where);
	log_line_to_stderr(line);
}

static bool must_stay(const struct pin *pin, bool force)
{
	const char *old = users_value(pin->variable);

	if (!old || pin->replaces || force)
		return false;
	if (pin->value && !pin->quiet && !span_is(span_of(old), pin->value))
		note_that_it_stays(pin->variable, "");
	return true;
}

/* They may be for another GPU, or for another node's NICs. */
static void withdraw_outer_pins(struct pins *changes, const struct pins *pins)
{
	for (char **entry = environ; *entry; entry++) {
		struct span text = span_of(*entry);
		char variable[64];

		span_copy(span_take_until(&text, "="), variable,
			  sizeof(variable));

		/* Marks can be forged, and a shell will read the name. */
		if (!variable[strspn(variable,
				     "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")] &&
		    is_from_outer_run(variable) && !pins_find(pins, variable))
			pins_set(changes, variable, NULL);
	}
}

struct pins changes_for(const struct pins *pins, struct pin_request request)
{
	struct pins changes = {0};
	char marks[512] = "";

	for (size_t i = 0; i < pins->count; i++) {
		const struct pin *pin = &pins->items[i];

		if (must_stay(pin, request.force) ||
		    (!pin->value && !getenv(pin->variable)))
			continue;
		pins_set(&changes, pin->variable, pin->value);
		if (pin->value && !pin->lasts)
			text_append(marks, sizeof(marks), "%s",
				    mark_of(pin->variable, pin->value).text);
	}
	withdraw_outer_pins(&changes, pins);

	text_append(marks, sizeof(marks), "%s%s",
		    request.per_node ? MARK_PER_NODE : "",
		    request.nccl_per_rank ? MARK_NCCL_PER_RANK : "");
	if (request.provider)
		text_append(marks, sizeof(marks), MARK_PROVIDER,
			    request.provider);
	if (*marks || getenv(MARKS_VARIABLE))
		pins_set(&changes, MARKS_VARIABLE, *marks ? marks : NULL);
	return changes;
}
