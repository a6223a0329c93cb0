/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "info/entry.h"
#include "info/info.h"

struct names {
	const char **names;
	size_t count;
};

static bool name_fits(const char *wanted, const char *name)
{
	return !wanted || span_is(span_of(name), wanted);
}

static bool format_fits(uint32_t wanted, uint32_t format)
{
	if (wanted == FI_SOCKADDR &&
	    (format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6))
		return true;
	return wanted == format || wanted == FI_FORMAT_UNSPEC ||
	       format == FI_FORMAT_UNSPEC;
}

/* What the core asks of an entry after the provider has returned it. */
static bool will_pass(const struct fi_info *entry, const struct fi_info *hints)
{
	if (!hints)
		return true;
	return format_fits(hints->addr_format, entry->addr_format) &&
	       (!hints->fabric_attr || name_fits(hints->fabric_attr->name,
						 entry->fabric_attr->name)) &&
	       (!hints->domain_attr ||
		name_fits(hints->domain_attr->name, entry->domain_attr->name));
}

static bool has_name(const struct names *set, const char *name)
{
	for (size_t i = set->count; i > 0; i--)
		if (!strcmp(set->names[i - 1], name))
			return true;
	return false;
}

static bool collect_first(struct names *set, const struct fi_info *entry,
			  size_t limit, const struct fi_info *hints)
{
	for (; entry && set->count < limit; entry = entry->next) {
		const char *name = entry_device_name(entry), **added;

		if (!name || has_name(set, name) || !will_pass(entry, hints))
			continue;
		added = ARRAY_PUSH(set->names, set->count);
		if (!added)
			return false;
		*added = name;
	}
	return true;
}

void info_limit(struct fi_info **list, size_t limit,
		const struct fi_info *hints)
{
	struct names kept = {0};

	/* Where nothing fits the hints, an older core passes it all. */
	bool collected =
		collect_first(&kept, *list, limit, hints) &&
		(kept.count || collect_first(&kept, *list, limit, NULL));

	while (collected && kept.count && *list) {
		struct fi_info *entry = *list;
		const char *name = entry_device_name(entry);

		if (!name || has_name(&kept, name)) {
			list = &entry->next;
		} else {
			*list = entry->next;
			entry->next = NULL;
			fi_freeinfo(entry);
		}
	}
	free(kept.names);
}
