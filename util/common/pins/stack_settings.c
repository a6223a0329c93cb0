/* SPDX-License-Identifier: BSD-2-Clause */
#include <pwd.h>

#include "common/pins/stacks.h"
#include "config/nccl_conf.h"
#include "read/job/ucx.h"

static struct stack_setting setting_in_files(const char *variable)
{
	/* NCCL goes by the account's home, but a container may change that. */
	const struct passwd *user = getpwuid(getuid());
	const char *homes[] = {user ? user->pw_dir : NULL, getenv("HOME")};
	struct stack_setting setting = {0};
	struct nccl_value found = {0};

	for (size_t i = 0; !*found.text && i < ARRAY_SIZE(homes); i++) {
		need_resources(nccl_conf_read(variable, homes[i], &found));
		if (!*found.text)
			need_resources(
				rccl_conf_read(variable, homes[i], &found));
	}
	if (*found.text) {
		setting.origin = found.in_system_file ? STACK_SYSTEM_FILE :
							STACK_USER_FILE;
		memcpy(setting.value, found.text, sizeof(found.text));
		memcpy(setting.file, found.path, sizeof(found.path));
	}
	return setting;
}

struct stack_setting nccl_setting(const char *variable)
{
	struct stack_setting setting = {.origin = STACK_ENVIRONMENT};
	const char *value = getenv(variable);

	if (!value)
		return setting_in_files(variable);
	span_copy(span_of(value), setting.value, sizeof(setting.value));
	return setting;
}

bool nccl_selects(const char *list, const struct nic *nic, int port)
{
	struct span rest = span_of(list), entry;
	bool negated = span_skip(&rest, "^"), exact = span_skip(&rest, "=");
	size_t count = 0;

	while (count < NCCL_MAX_ENTRIES && span_next(&rest, ",", &entry)) {
		struct span name = span_take_until(&entry, ":");
		long wanted = -1;

		/* The port may be empty, and more fields may follow it. */
		if (span_skip(&entry, ":") && entry.len && *entry.text != ':')
			wanted = strtol(entry.text, NULL, 10);
		if (!name.len)
			continue;
		count++;
		if (!strncmp(nic->name, name.text, name.len) &&
		    (!exact || !nic->name[name.len]) &&
		    (wanted == -1 || port == -1 || wanted == port))
			return !negated;
	}

	/* A list of no names matches every port. */
	return count ? negated : !negated;
}

struct stack_setting ucx_setting(const char *variable)
{
	struct reader reader = {0};
	struct stack_setting setting = read_ucx_setting(&reader, variable);

	need_resources(reader.resource_error);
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
