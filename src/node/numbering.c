/* SPDX-License-Identifier: BSD-2-Clause */
/* Which GPU is number N in this process. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "node/gather.h"
#include "node/runtimes.h"

static int (*const list_units[GPU_VENDOR_COUNT])(struct node *node,
						 struct unit_list *list) = {
	[GPU_NVIDIA] = cuda_list_units,
	[GPU_AMD] = hip_list_units,
	[GPU_HABANA] = gaudi_list_units,
	[GPU_INTEL] = level_zero_list_units,
};

int list_units_in_pci_order(const struct node *node, enum gpu_vendor vendor,
			    struct unit_list *list)
{
	for (size_t i = 0; i < node->gpu_count; i++)
		if (node->gpus[i].vendor == vendor &&
		    !units_add(list, node->gpus[i].addr))
			return -FI_ENOMEM;
	return 0;
}

/* A lone GPU of another make drives the display, not the job. */
static enum gpu_vendor main_vendor(const struct node *node)
{
	size_t counts[GPU_VENDOR_COUNT] = {0};
	enum gpu_vendor best = 0;

	for (size_t i = 0; i < node->gpu_count; i++)
		counts[node->gpus[i].vendor]++;
	for (enum gpu_vendor vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
		if (counts[vendor] > counts[best])
			best = vendor;
	return best;
}

int gather_numbering(struct node *node)
{
	struct numbering *numbering = &node->numbering;
	struct unit_list list = {0};
	int ret;

	if (!node->gpu_count)
		return 0;

	ret = list_units[main_vendor(node)](node, &list);
	if (!ret && list.count) {
		numbering->gpus = calloc(list.count, sizeof(*numbering->gpus));
		if (!numbering->gpus)
			ret = -FI_ENOMEM;
	}
	for (size_t i = 0; !ret && i < list.count; i++)
		numbering->gpus[numbering->count++] = list.units[i].addr;
	numbering->doubt = list.doubt;
	free(list.units);
	return ret;
}
