/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "info/entry.h"
#include "info/info.h"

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

/* Whether an entry from first to last, if that is not NULL, counts for a NIC.
 */
static bool is_counted(const char *name, const struct fi_info *first,
		       const struct fi_info *last, const struct fi_info *hints)
{
	for (const struct fi_info *entry = first; last && entry != last->next;
	     entry = entry->next) {
		const char *own = entry_device_name(entry);

		if (own && !strcmp(own, name) && will_pass(entry, hints))
			return true;
	}
	return false;
}

/* The entry that brings the last NIC within the limit, or NULL if none counts.
 */
static const struct fi_info *last_to_count(const struct fi_info *list,
					   size_t limit,
					   const struct fi_info *hints)
{
	const struct fi_info *last = NULL;

	for (const struct fi_info *entry = list; entry && limit;
	     entry = entry->next) {
		const char *name = entry_device_name(entry);

		if (name && will_pass(entry, hints) &&
		    !is_counted(name, list, last, hints)) {
			last = entry;
			limit--;
		}
	}
	return last;
}

void info_limit(struct fi_info **list, size_t limit,
		const struct fi_info *hints)
{
	const struct fi_info *last = last_to_count(*list, limit, hints);

	/* Where nothing fits the hints, an older core passes it all. */
	if (!last) {
		hints = NULL;
		last = last_to_count(*list, limit, hints);
	}

	for (struct fi_info **link = list; last && *link;) {
		struct fi_info *entry = *link;
		const char *name = entry_device_name(entry);

		if (!name || is_counted(name, *list, last, hints)) {
			link = &entry->next;
		} else {
			*link = entry->next;
			entry->next = NULL;
			fi_freeinfo(entry);
		}
	}
}
