/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "read/gpu/visible.h"

struct visible_gpu *visible_add(struct visible *list, pci_addr_t addr)
{
	struct visible_gpu *gpu = ARRAY_PUSH(list->gpus, list->count);

	if (gpu) {
		gpu->addr = addr;
		gpu->id = (unsigned int) list->count - 1;
	}
	return gpu;
}

void visible_renumber(struct visible *list)
{
	for (size_t i = 0; i < list->count; i++)
		list->gpus[i].id = (unsigned int) i;
}

static struct visible_gpu *find_by_uuid(struct visible *list,
					struct span prefix)
{
	struct visible_gpu *found = NULL;
	bool any_known = false;

	for (size_t i = 0; i < list->count; i++) {
		any_known |= list->gpus[i].uuid[0] != '\0';
		if (!span_is_prefix_of(prefix, list->gpus[i].uuid))
			continue;
		if (found)
			return NULL;
		found = &list->gpus[i];
	}
	if (!any_known && list->count == 1)
		return list->gpus;
	if (!any_known && list->count)
		list->numbering = NUMBERING_UNREADABLE;
	return found;
}

static struct visible_gpu *find(struct visible *list, struct span entry,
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
			list->numbering = NUMBERING_UNREADABLE;
		return list->count == 1 ? list->gpus : NULL;
	}

	*by_number = true;
	if (!span_to_int(entry, &id))
		return NULL;
	for (size_t i = 0; i < list->count; i++)
		if (list->gpus[i].id == (unsigned int) id)
			return &list->gpus[i];
	return NULL;
}

/* Schedulers and people have several ways to say "no GPU". */
static bool is_mistake(const struct visible *list, struct span entry,
		       size_t kept)
{
	static const char *const nothing[] = {"", "NoDevFiles", "none", "void"};
	int number;

	for (size_t i = 0; i < ARRAY_SIZE(nothing); i++)
		if (span_is(entry, nothing[i]))
			return false;
	if (!list->count || list->numbering == NUMBERING_UNREADABLE ||
	    (span_skip(&entry, "-") && span_to_int(entry, &number)))
		return false;

	/* A list that is merely longer than the machine's does no harm. */
	return !kept || !span_to_int(entry, &number);
}

struct span visible_select(struct visible *list, const char *value,
			   enum repeat_rule rule)
{
	struct span rest = span_of(value), mistake = span_of(NULL);
	bool by_number = false;
	size_t kept = 0;

	if (!value)
		return mistake;

	/* The chosen GPUs gather at the front, in the order given. */
	do {
		struct span entry = span_trim(span_take_until(&rest, ","));
		struct visible_gpu *gpu = find(list, entry, &by_number), chosen;

		if (!gpu) {
			if (is_mistake(list, entry, kept))
				mistake = entry;
			break;
		}
		if (gpu < list->gpus + kept) {
			if (rule == REPEAT_ENDS_LIST)
				break;
			continue;
		}
		chosen = *gpu;
		*gpu = list->gpus[kept];
		list->gpus[kept++] = chosen;
	} while (span_skip(&rest, ","));

	list->count = kept;
	if (!by_number && list->numbering == NUMBERING_MIXED_MODELS)
		list->numbering = NUMBERING_SURE;
	return mistake;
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

struct span visible_mask(struct visible *list, const char *value,
			 bool allow_dots)
{
	struct span mask = span_trim(span_of(value));
	size_t kept = 0;

	if (!mask.len || !list->count)
		return span_of(NULL);
	for (size_t i = 0; i < list->count; i++)
		if (mask_has(mask, list->gpus[i].id, allow_dots))
			list->gpus[kept++] = list->gpus[i];
	list->count = kept;
	return kept ? span_of(NULL) : mask;
}
