/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "info/entry.h"
#include "info/info.h"

/* On the stack, since a large malloc() slows every later fi_getinfo(). */
#define BUCKETS_PER_PASS 256

struct bucket {
	struct fi_info *head, *tail;
};

static void append(struct bucket *bucket, struct fi_info *entry)
{
	*(bucket->head ? &bucket->tail->next : &bucket->head) = entry;
	bucket->tail = entry;
}

/* Moves the entries of count slots to the front, and returns the link after
 * them. */
static struct fi_info **sort_slots(struct fi_info **list,
				   const struct ranking *ranking, size_t first,
				   size_t count)
{
	struct bucket buckets[BUCKETS_PER_PASS], later = {0};

	memset(buckets, 0, count * sizeof(*buckets));
	for (struct fi_info *entry = *list; entry; entry = entry->next) {
		size_t index =
			ranking_slot(ranking, entry_nic(ranking->node, entry)) -
			first;

		append(index < count ? &buckets[index] : &later, entry);
	}
	for (size_t i = 0; i < count; i++) {
		if (buckets[i].head) {
			*list = buckets[i].head;
			list = &buckets[i].tail->next;
		}
	}
	if (later.tail)
		later.tail->next = NULL;
	*list = later.head;
	return list;
}

void info_reorder(struct fi_info **list, const struct ranking *ranking)
{
	size_t slots = ranking->node->nic_count + 1;

	/* A wildcard listener at the head must go on listening everywhere. */
	while (*list && entry_is_wildcard(*list))
		list = &(*list)->next;

	for (size_t first = 0; first < slots; first += BUCKETS_PER_PASS)
		list = sort_slots(list, ranking, first,
				  slots - first < BUCKETS_PER_PASS ?
					  slots - first :
					  BUCKETS_PER_PASS);
}
