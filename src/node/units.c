/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "node/units.h"

struct unit *units_add(struct unit_list *list, pci_addr_t addr)
{
	struct unit *unit = ARRAY_PUSH(list->units, list->count);

	if (unit) {
		unit->addr = addr;
		unit->id = (unsigned int) list->count - 1;
	}
	return unit;
}

void units_renumber(struct unit_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		list->units[i].id = (unsigned int) i;
}

static struct unit *find_by_uuid(struct unit_list *list, struct span prefix)
{
	struct unit *found = NULL;
	bool any_known = false;

	for (size_t i = 0; i < list->count; i++) {
		any_known |= list->units[i].uuid[0] != '\0';
		if (!span_is_prefix_of(prefix, list->units[i].uuid))
			continue;
		if (found)
			return NULL;
		found = &list->units[i];
	}
	if (!any_known && list->count == 1)
		return list->units;
	if (!any_known && list->count)
		list->doubt = NUMBERING_UNREADABLE;
	return found;
}

static struct unit *find(struct unit_list *list, struct span entry,
			 bool *by_number)
{
	bool is_mig = span_skip(&entry, "MIG-");
	struct span uuid = entry;
	int id;

	if (span_skip(&entry, "GPU-"))
		return find_by_uuid(list, span_take_until(&uuid, "/"));

	/* Only NVML knows which GPU a bare MIG UUID is part of. */
	if (is_mig) {
		if (list->count > 1)
			list->doubt = NUMBERING_UNREADABLE;
		return list->count == 1 ? list->units : NULL;
	}

	*by_number = true;
	if (!span_to_int(entry, &id))
		return NULL;
	for (size_t i = 0; i < list->count; i++)
		if (list->units[i].id == (unsigned int) id)
			return &list->units[i];
	return NULL;
}

void units_select(struct unit_list *list, const char *value,
		  enum repeat_rule rule)
{
	struct span rest = span_of(value);
	bool by_number = false;
	size_t kept = 0;

	if (!value)
		return;

	/* The chosen units gather at the front, in the order given. */
	do {
		struct span entry = span_trim(span_take_until(&rest, ","));
		struct unit *unit = find(list, entry, &by_number), chosen;

		if (!unit)
			break;
		if (unit < list->units + kept) {
			if (rule == REPEAT_ENDS_LIST)
				break;
			continue;
		}
		chosen = *unit;
		*unit = list->units[kept];
		list->units[kept++] = chosen;
	} while (span_skip(&rest, ","));

	list->count = kept;
	if (!by_number && list->doubt == NUMBERING_MIXED_MODELS)
		list->doubt = NUMBERING_SURE;
}

static bool mask_has(struct span mask, unsigned int id, bool allow_dots)
{
	struct span entry;
	int number;

	while (span_next(&mask, ", ", &entry)) {
		if (allow_dots)
			entry = span_take_until(&entry, ".");
		if (span_to_int(entry, &number) && (unsigned int) number == id)
			return true;
	}
	return false;
}

void units_mask(struct unit_list *list, const char *value, bool allow_dots)
{
	struct span mask = span_trim(span_of(value));
	size_t kept = 0;

	if (!mask.len)
		return;
	for (size_t i = 0; i < list->count; i++)
		if (mask_has(mask, list->units[i].id, allow_dots))
			list->units[kept++] = list->units[i];
	list->count = kept;
}
