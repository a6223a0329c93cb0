/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "choices.h"

static int number_of(const struct node *node, pci_addr_t addr)
{
	for (size_t i = 0; i < node->numbering.count; i++)
		if (node->numbering.gpus[i] == addr)
			return (int) i;
	return UNKNOWN;
}

static struct choice row_of(const struct node *node, size_t index)
{
	if (!node->gpu_count)
		return (struct choice){.cpus = &node->numas[index].cpus,
				       .number = UNKNOWN,
				       .numa = node->numas[index].id};
	return (struct choice){
		.gpu = &node->gpus[index],
		.number = number_of(node, node->gpus[index].addr),
		.numa = node_place(node, node->gpus[index].addr)->numa,
	};
}

static const struct nic *choose(struct context *context,
				const struct policy *policy,
				const struct choice *row)
{
	struct target target = {.kind = TARGET_PCI};
	struct node view = context->node;
	const struct nic *nic;
	struct ranking ranking;

	if (row->gpu) {
		target.addr = row->gpu->addr;
	} else {
		/* What local rank 0 would get if it were bound to the row. */
		target = (struct target){.kind = TARGET_CPU, .addr = PCI_NONE};
		view.binding = *row->cpus;
		view.local_rank = 0;
	}
	if (unless_out_of_memory(
		    context_decide(context, policy, &view, &target, &ranking)))
		return NULL;
	nic = ranking.ranks[0].nic;
	ranking_free(&ranking);
	return nic;
}

static int by_natural_name(const void *a, const void *b)
{
	return strverscmp((*(const struct nic *const *) a)->name,
			  (*(const struct nic *const *) b)->name);
}

void choices_make(struct choices *choices, struct inquiry *inquiry,
		  const struct policy *policy)
{
	struct context *context = &inquiry->context;
	const struct node *node = &context->node;
	size_t count = node->gpu_count ? node->gpu_count : node->numa_count;

	if (!policy)
		policy = context_ranking_policy(context);
	*choices = (struct choices){
		.node = node,
		.policy = policy ? policy : policy_find("auto"),
		.policy_works = policy && !unless_out_of_memory(context_prepare(
						  context, policy)),
		.rows = need_memory(calloc(count + 1, sizeof(struct choice))),
		.count = count,
		.nics = need_memory(
			calloc(node->nic_count, sizeof(struct nic *))),
	};

	for (size_t i = 0; i < count; i++) {
		choices->rows[i] = row_of(node, i);
		if (choices->policy_works)
			choices->rows[i].nic =
				choose(context, policy, &choices->rows[i]);
	}
	for (size_t i = 0; i < node->nic_count; i++)
		choices->nics[i] = &node->nics[i];
	qsort(choices->nics, node->nic_count, sizeof(*choices->nics),
	      by_natural_name);
}

void choices_free(struct choices *choices)
{
	free(choices->rows);
	free(choices->nics);
}

struct distance choice_distance(const struct choices *choices,
				const struct choice *row, const struct nic *nic)
{
	return row->gpu ? distance_from_device(choices->node, row->gpu->addr,
					       nic) :
			  distance_from_cpus(choices->node, row->cpus, nic);
}
