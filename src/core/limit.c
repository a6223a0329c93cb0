/* SPDX-License-Identifier: BSD-2-Clause */
#include <netinet/in.h>
#include <string.h>

#include "core/entry.h"
#include "core/info.h"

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

static bool is_of(const struct fi_info *entry, const char *name)
{
	const char *own = entry_device_name(entry);

	return !own || !strcmp(own, name);
}

static bool any_will_pass(const struct fi_info *entry,
			  const struct fi_info *end,
			  const struct fi_info *hints)
{
	for (; entry != end; entry = entry->next)
		if (entry_device_name(entry) && will_pass(entry, hints))
			return true;
	return false;
}

/* Moves the NIC's later entries up behind its first. */
static void gather(struct fi_info **list, const char *name)
{
	struct fi_info *last = *list, **link = &last->next;

	while (*link) {
		struct fi_info *entry = *link;

		if (!entry_device_name(entry) || !is_of(entry, name)) {
			link = &entry->next;
			continue;
		}
		if (last->next == entry) {
			link = &entry->next;
		} else {
			*link = entry->next;
			entry->next = last->next;
			last->next = entry;
		}
		last = entry;
	}
}

/* Frees those that have a NIC, and returns the link to end. */
static struct fi_info **drop(struct fi_info **link, const struct fi_info *end)
{
	while (*link != end) {
		struct fi_info *entry = *link;

		if (entry_device_name(entry)) {
			*link = entry->next;
			entry->next = NULL;
			fi_freeinfo(entry);
		} else {
			link = &entry->next;
		}
	}
	return link;
}

static void limit_part(struct fi_info **list, const struct list_order *order,
		       size_t limit, const struct fi_info *hints)
{
	size_t slots = limit == LIMIT_ASSIGNED ? order->assigned_count :
						 order->keepable;
	size_t kept = 0;

	/* Where nothing fits the hints, an older core passes it all. */
	if (!any_will_pass(*list, NULL, hints))
		hints = NULL;

	while (*list && kept < limit) {
		const char *name = entry_device_name(*list);
		struct fi_info **end = &(*list)->next;
		const struct nic *nic;

		if (!name) {
			list = end;
			continue;
		}

		/* Any NIC is better than an empty list. */
		nic = entry_nic(order->machine, *list);
		if (kept && list_order_slot(order, nic) >= slots)
			break;

		/* Those that sysfs lacks share a slot, with entries mixed. */
		if (!nic)
			gather(list, name);
		while (*end && is_of(*end, name))
			end = &(*end)->next;
		if (any_will_pass(*list, *end, hints)) {
			kept++;
			list = end;
		} else {
			list = drop(list, *end);
		}
	}
	drop(list, NULL);
}

void info_limit(struct fi_info **list, const struct list_order *order,
		size_t limit, const struct fi_info *hints)
{
	while (limit && order->slots && *list) {
		struct fi_info *rest =
			order->keeps_kinds ? entries_split_kind(*list) : NULL;

		limit_part(list, order, limit, hints);
		if (!rest)
			break;
		list = entries_rejoin(list, rest);
	}
}

static bool is_one_address(const void *address, size_t size)
{
	const struct sockaddr_in6 *ipv6 = address;
	const struct sockaddr_in *ipv4 = address;

	if (!address || size < sizeof(*ipv4))
		return false;
	if (ipv4->sin_family == AF_INET)
		return ipv4->sin_addr.s_addr != INADDR_ANY;
	if (ipv4->sin_family == AF_INET6 && size >= sizeof(*ipv6))
		return !IN6_IS_ADDR_UNSPECIFIED(&ipv6->sin6_addr);
	return true;
}

bool info_call_names_address(const char *node, const struct fi_info *hints)
{
	if (node)
		return strcmp(node, "0.0.0.0") != 0 && strcmp(node, "::") != 0;
	return hints && (is_one_address(hints->src_addr, hints->src_addrlen) ||
			 is_one_address(hints->dest_addr, hints->dest_addrlen));
}
