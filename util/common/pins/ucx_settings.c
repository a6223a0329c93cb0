/* SPDX-License-Identifier: BSD-2-Clause */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/conf.h"
#include "base/text.h"
#include "common/fatal.h"
#include "common/pins/stack_settings.h"

static bool name_matches(const char *pattern, struct span name)
{
	char text[128];

	span_copy(name, text, sizeof(text));
	return !fnmatch(pattern, text, 0);
}

/*
 * Only UCX knows its names for CPUs, so a conditional line may or may not
 * apply.  It can set a value, but it cannot clear one with "all".
 */
static void read_file(struct stack_setting *setting, const char *variable,
		      struct span folder, enum stack_origin origin)
{
	struct stack_setting found = {.origin = origin};
	struct file_text text;
	struct span rest, line;

	snprintf(found.file, sizeof(found.file), "%.*s/ucx.conf",
		 (int) folder.len, folder.text);
	need_resources(conf_read(found.file, &text));
	rest = file_span(text);
	while (span_next(&rest, "\n", &line)) {
		struct span name = span_trim(span_take_until(&line, "=:"));

		if (span_skip(&name, "[")) {
			found.conditional = false;
		} else if (span_is(name, "CPU vendor") ||
			   span_is(name, "CPU model") ||
			   span_is(name, "Product name")) {
			found.conditional = true;
		} else if (line.len && name_matches(variable, name)) {
			span_advance(&line, 1);
			span_copy(span_trim(span_take_until(&line, ";")),
				  found.value, sizeof(found.value));
			if (strcmp(found.value, "all") != 0)
				*setting = found;
			else if (!found.conditional)
				*setting = (struct stack_setting){0};
		}
	}
	free(text.data);
}

/* A module or a conda environment shows UCX's prefix by its bin or its lib. */
static void read_prefix(struct stack_setting *setting, const char *variable,
			struct span path)
{
	struct stack_setting found = {0};
	struct span folder;

	while (!found.origin && span_next(&path, ":", &folder)) {
		char etc[PATH_MAX];

		snprintf(etc, sizeof(etc), "%.*s/../etc/ucx", (int) folder.len,
			 folder.text);
		read_file(&found, variable, span_of(etc), STACK_SYSTEM_FILE);
	}
	if (found.origin)
		*setting = found;
}

/* Of these places, a later one wins. */
struct stack_setting ucx_setting(const char *variable)
{
	const char *folders[] = {getenv("HOME"), getenv("UCX_CONFIG_DIR"), "."};
	struct stack_setting setting = {0};

	read_file(&setting, variable, span_of("/etc/ucx"), STACK_SYSTEM_FILE);
	read_prefix(&setting, variable, span_of(getenv("PATH")));
	read_prefix(&setting, variable, span_of(getenv("LD_LIBRARY_PATH")));
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (folders[i])
			read_file(&setting, variable, span_of(folders[i]),
				  STACK_USER_FILE);

	for (char **entry = environ; *entry; entry++) {
		struct span text = span_of(*entry);

		if (name_matches(variable, span_take_until(&text, "=")) &&
		    span_skip(&text, "=")) {
			setting = (struct stack_setting){
				.origin = STACK_ENVIRONMENT};
			span_copy(text, setting.value, sizeof(setting.value));
		}
	}
	return setting;
}

/* An entry may hold one range, as in mlx5_[0-3]:1. */
static bool entry_names(struct span entry, const char *device)
{
	struct span head = span_take_until(&entry, "["), rest = span_of(device);
	uint64_t first, last, number;

	if (strncmp(device, head.text, head.len) != 0)
		return false;
	span_advance(&rest, head.len);
	if (span_skip(&entry, "[") &&
	    !(span_take_number(&entry, 10, INT_MAX, &first) &&
	      span_skip(&entry, "-") &&
	      span_take_number(&entry, 10, INT_MAX, &last) &&
	      span_skip(&entry, "]") &&
	      span_take_number(&rest, 10, last, &number) && number >= first))
		return false;
	return rest.len == entry.len &&
	       !memcmp(rest.text, entry.text, rest.len);
}

/* As UCX 1.22 does.  Older ones know no "^", range or name without a port. */
bool ucx_selects(const char *list, const struct nic *nic, int port)
{
	struct span rest = span_of(list), entry;
	bool negated = span_skip(&rest, "^");

	if (nic->is_iwarp)
		return false;
	while (span_next(&rest, ",", &entry)) {
		if (entry_names(entry, "all"))
			return true;
		if (entry_names(entry, nic->name) ||
		    entry_names(entry, sentence("%s:%d", nic->name, port).text))
			return !negated;
	}
	return negated;
}
