/* SPDX-License-Identifier: BSD-2-Clause */
/* A visibility list, under each runtime's rules and two in a row. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "read/gpu/visible.h"

static struct visible all_gpus(bool with_uuids)
{
	struct visible list = {0};

	for (size_t i = 0; i < machine->gpu_count; i++) {
		struct visible_gpu *gpu =
			visible_add(&list, machine->gpus[i].addr);

		if (with_uuids)
			memcpy(gpu->uuid, machine->gpus[i].uuid, GPU_UUID_SIZE);
	}
	return list;
}

static void check_subset(const struct visible *list)
{
	for (size_t i = 0; i < list->count; i++) {
		EXPECT(machine_gpu(machine, list->gpus[i].addr));
		for (size_t j = 0; j < i; j++)
			EXPECT(list->gpus[i].addr != list->gpus[j].addr);
	}
}

static void check_mask(const char *value, bool allow_dots)
{
	struct visible list = all_gpus(false);

	visible_mask(&list, value, allow_dots);
	check_subset(&list);
	for (size_t i = 1; i < list.count; i++)
		EXPECT(list.gpus[i - 1].addr < list.gpus[i].addr);
	free(list.gpus);
}

static void check_plan(const struct visible *list)
{
	bool readable = list->numbering != NUMBERING_UNREADABLE;

	process->gpu_count = list->count;
	process->numbering = list->numbering;
	for (size_t i = 0; i < list->count; i++)
		process->gpus[i] = list->gpus[i].addr;
	process->local_rank = 5;

	/* Without a known GPU, the target is the CPUs. */
	EXPECT(!plan_and_apply("auto", "gpu:rank"));
	EXPECT(fixture.plan.target.addr ==
	       (readable && list->count ? list->gpus[5 % list->count].addr :
					  PCI_NONE));
}

static void check_lists(const char *value, bool with_uuids)
{
	struct visible strict = all_gpus(with_uuids);
	struct visible lenient = all_gpus(with_uuids);

	visible_select(&strict, value, REPEAT_ENDS_LIST);
	visible_select(&lenient, value, REPEAT_IS_SKIPPED);
	check_subset(&lenient);
	EXPECT(strict.count <= lenient.count);
	for (size_t i = 0; i < strict.count; i++)
		EXPECT(strict.gpus[i].addr == lenient.gpus[i].addr);
	check_plan(&strict);

	visible_renumber(&strict);
	visible_select(&strict, value, REPEAT_IS_SKIPPED);
	check_subset(&strict);
	free(strict.gpus);
	free(lenient.gpus);
}

void fuzz_one(struct span input)
{
	const char *value = as_setting(input);

	add_awkward_machine();
	check_mask(value, false);
	check_mask(value, true);
	check_lists(value, false);
	check_lists(value, true);
}
