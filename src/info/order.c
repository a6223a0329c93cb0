/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "info/entry.h"
#include "info/info.h"

struct bucket {
	struct fi_info *head, *tail;
};

int info_reorder(struct fi_info **list, const struct ranking *ranking)
{
	const struct node *node = ranking->node;
	struct bucket *buckets = calloc(node->nic_count + 1, sizeof(*buckets));

	if (!buckets)
		return -FI_ENOMEM;

	/* A wildcard listener at the head must go on listening everywhere. */
	while (*list && entry_is_wildcard(*list))
		list = &(*list)->next;

	for (struct fi_info *entry = *list; entry; entry = entry->next) {
		struct bucket *bucket =
			&buckets[ranking_slot(ranking, entry_nic(node, entry))];

		*(bucket->head ? &bucket->tail->next : &bucket->head) = entry;
		bucket->tail = entry;
	}
	for (size_t i = 0; i <= node->nic_count; i++) {
		if (buckets[i].head) {
			*list = buckets[i].head;
			list = &buckets[i].tail->next;
		}
	}
	*list = NULL;
	free(buckets);
	return 0;
}
