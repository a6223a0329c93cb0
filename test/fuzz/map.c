/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual map: a NIC from the device's line, or a warning. */
#include "fuzz.h"

/* Those for bad lines, and one to say that there are more. */
#define MAX_WARNINGS 21

static bool line_names(unsigned int number, const struct nic *wanted)
{
	const struct map *map = &fixture.config.map;

	for (const struct map_line *line = map->lines;
	     line < map->lines + map->count; line++) {
		for (size_t i = 0; line->number == number && i < line->count;
		     i++) {
			struct span name = map->words[line->first + i].text;
			const struct nic *nic = NULL;

			while ((nic = machine_match_nic(machine, name, nic)))
				if (nic == wanted)
					return true;
		}
	}
	return false;
}

static void check_gpu(const char *gpu)
{
	int ret = plan_and_apply("manual", gpu);
	const struct nic_ranking *ranking = fixture.plan.chosen;

	EXPECT(fixture.plan.reports.count <= MAX_WARNINGS);
	EXPECT(ranking->assigned_count || (ret && warnings->count));
	for (size_t i = 0; i < ranking->assigned_count; i++)
		EXPECT(line_names(ranking->map_line,
				  ranking->candidates[i].nic));
}

void fuzz_one(struct span input)
{
	add_awkward_machine();
	if (load_map(input)) {
		EXPECT(warnings->count == 1);
		return;
	}
	check_gpu("17:00.0");
	check_gpu("47:00.0");
}
