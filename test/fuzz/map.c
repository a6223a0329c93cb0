/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual map: a NIC from the device's line, or a warning. */
#include "fuzz.h"

/* Those for bad lines, and one to say that there are more. */
#define MAX_WARNINGS 21

static bool line_names(const struct map_line *line, const struct nic *wanted)
{
	struct span rest = line->nics, name;

	while (map_next_field(&rest, &name)) {
		const struct nic *nic = NULL;

		while ((nic = machine_match_nic(machine, name, nic)))
			if (nic == wanted)
				return true;
	}
	return false;
}

static const struct map_line *line_numbered(unsigned int number)
{
	const struct map *map = &fixture.config.map;

	for (size_t i = 0; i < map->count; i++)
		if (map->lines[i].number == number)
			return &map->lines[i];
	return NULL;
}

static void check_gpu(const char *gpu)
{
	int ret = plan_and_apply("manual", gpu);
	const struct nic_ranking *ranking = fixture.plan.chosen;
	const struct map_line *line = line_numbered(ranking->map_line);

	EXPECT(fixture.plan.reports.count <= MAX_WARNINGS);
	EXPECT(ranking->assigned_count || (ret && warnings->count));
	for (size_t i = 0; i < ranking->assigned_count; i++)
		EXPECT(line && line_names(line, ranking->candidates[i].nic));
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
