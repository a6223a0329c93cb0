/* SPDX-License-Identifier: BSD-2-Clause */
/* A visibility list, under each runtime's rules and two in a row. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "node/units.h"

static struct unit_list all_gpus(bool with_uuids)
{
	struct unit_list list = {0};

	for (size_t i = 0; i < machine->gpu_count; i++) {
		struct unit *unit = units_add(&list, machine->gpus[i].addr);

		if (with_uuids)
			memcpy(unit->uuid, machine->gpus[i].uuid,
			       GPU_UUID_SIZE);
	}
	return list;
}

static void check_subset(const struct unit_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		EXPECT(node_gpu(machine, list->units[i].addr));
		for (size_t j = 0; j < i; j++)
			EXPECT(list->units[i].addr != list->units[j].addr);
	}
}

static void check_mask(const char *value, bool allow_dots)
{
	struct unit_list list = all_gpus(false);

	units_mask(&list, value, allow_dots);
	check_subset(&list);
	for (size_t i = 1; i < list.count; i++)
		EXPECT(list.units[i - 1].addr < list.units[i].addr);
	free(list.units);
}

static void check_ranking(const struct unit_list *list)
{
	bool readable = list->doubt != NUMBERING_UNREADABLE;

	machine->numbering.count = list->count;
	machine->numbering.doubt = list->doubt;
	for (size_t i = 0; i < list->count; i++)
		machine->numbering.gpus[i] = list->units[i].addr;
	machine->local_rank = 5;

	EXPECT(!rank_and_apply("auto", "gpu:rank") == readable);
	if (readable)
		EXPECT(fixture.ranking.target.addr ==
		       (list->count ? list->units[5 % list->count].addr :
				      PCI_NONE));
}

static void check_lists(const char *value, bool with_uuids)
{
	struct unit_list strict = all_gpus(with_uuids);
	struct unit_list lenient = all_gpus(with_uuids);

	units_select(&strict, value, REPEAT_ENDS_LIST);
	units_select(&lenient, value, REPEAT_IS_SKIPPED);
	check_subset(&lenient);
	EXPECT(strict.count <= lenient.count);
	for (size_t i = 0; i < strict.count; i++)
		EXPECT(strict.units[i].addr == lenient.units[i].addr);
	check_ranking(&strict);

	units_renumber(&strict);
	units_select(&strict, value, REPEAT_IS_SKIPPED);
	check_subset(&strict);
	free(strict.units);
	free(lenient.units);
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
