/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "core/entry.h"
#include "core/info.h"

/* A large malloc() slows every later fi_getinfo(), so most are on the stack. */
#define STACK_BUCKETS 128

struct bucket {
	struct fi_info *head, *tail;
};

/* The job's network and then the rest, each in stock's order, with no limit. */
static void order_alike_for_all(struct list_order *order,
				const struct nic_ranking *ranking)
{
	order->assignable = 1;
	for (size_t i = 0; i < order->machine->nic_count; i++)
		order->slots[ranking->candidates[i].nic -
			     order->machine->nics] =
			!candidate_is_on_network(&ranking->candidates[i]);
}

int list_order_init(struct list_order *order, const struct machine *machine,
		    const struct plan *plan)
{
	const struct nic_ranking *chosen = plan ? plan->chosen : NULL;

	*order = (struct list_order){
		.machine = machine,
		.keeps_kinds = nic_kind_find(machine->provider)->opt_in};
	if (!chosen || !chosen->assigned_count)
		return 0;
	if (!ARRAY_NEW(order->slots, machine->nic_count))
		return -FI_ENOMEM;
	if (plan_stands_aside(plan, NULL)) {
		order_alike_for_all(order, chosen);
		return 0;
	}

	order->limit = plan->input.config->limit;
	order->assigned_count = chosen->assigned_count;
	order->keepable = ranking_count_kept(plan, chosen, machine->nic_count);
	while (order->assignable < machine->nic_count &&
	       candidate_is_assignable(&chosen->candidates[order->assignable]))
		order->assignable++;
	for (size_t i = 0; i < machine->nic_count; i++)
		order->slots[chosen->candidates[i].nic - machine->nics] =
			i + (i >= order->assignable);
	return 0;
}

static void correct_speed(struct fi_info *entry, const struct machine *machine,
			  const struct nic *nic)
{
	uint64_t mbps = nic ? nic_mbps(nic) : machine->override_mbps;

	if (mbps && entry_device_name(entry) && entry->nic->link_attr)
		entry->nic->link_attr->speed = mbps * BITS_PER_MEGABIT;
}

static void append(struct bucket *bucket, struct fi_info *entry)
{
	*(bucket->head ? &bucket->tail->next : &bucket->head) = entry;
	bucket->tail = entry;
}

static void join(struct fi_info **list, const struct bucket *buckets,
		 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (buckets[i].head) {
			*list = buckets[i].head;
			list = &buckets[i].tail->next;
		}
	}
	*list = NULL;
}

static void sort_part(struct fi_info **list, const struct list_order *order,
		      enum speeds speeds, struct bucket *buckets)
{
	size_t count = order->machine->nic_count + 1;
	struct entry_finder finder = {.machine = order->machine};

	if (buckets)
		memset(buckets, 0, count * sizeof(*buckets));
	for (struct fi_info *entry = *list; entry; entry = entry->next) {
		const struct nic *nic = entry_find_nic(&finder, entry);

		if (speeds == SPEEDS_CORRECTED)
			correct_speed(entry, order->machine, nic);
		if (buckets)
			append(&buckets[list_order_slot(order, nic)], entry);
	}
	if (buckets)
		join(list, buckets, count);
}

int info_sort(struct fi_info **list, const struct list_order *order,
	      enum speeds speeds)
{
	size_t count = order->machine->nic_count + 1;
	struct bucket on_stack[STACK_BUCKETS], *buckets = NULL;

	if (order->slots)
		buckets = count > STACK_BUCKETS ?
				  malloc(count * sizeof(*buckets)) :
				  on_stack;

	/* A wildcard listener at the head must go on listening everywhere. */
	while (*list && entry_is_wildcard(*list))
		list = &(*list)->next;

	while (*list) {
		struct fi_info *rest = buckets && order->keeps_kinds ?
					       entries_split_kind(*list) :
					       NULL;

		sort_part(list, order, speeds, buckets);
		if (!rest)
			break;
		list = entries_rejoin(list, rest);
	}
	if (order->slots && !buckets)
		return -FI_ENOMEM;
	if (buckets != on_stack)
		free(buckets);
	return 0;
}

size_t list_order_slot(const struct list_order *order, const struct nic *nic)
{
	return nic ? order->slots[nic - order->machine->nics] :
		     order->assignable;
}
