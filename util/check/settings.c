/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of the settings. */
#include <stdio.h>

#include "check/check.h"
#include "policy/map_lines.h"
#include "policy/policy.h"
#include "policy/resolve.h"

/* The plugin minds only its own device's line. */
static void check_map_lines(const struct snapshot *snapshot,
			    struct reports *reports)
{
	const struct map *map = &snapshot->config.map;

	for (size_t i = 0; i < map->count; i++) {
		const struct map_line *line = &map->lines[i];
		struct target device = line->device;
		char subject[512];

		snprintf(subject, sizeof(subject), "%s:%u", map->path,
			 line->number);
		target_resolve(&snapshot->machine, &snapshot->process, &device,
			       subject, reports);
		map_line_check_nics(map, line, &snapshot->machine, reports);
	}
}

/* A missing device is no fault: a job may well set its own. */
void check_settings(struct invocation *invocation)
{
	const struct snapshot *snapshot = &invocation->snapshot;
	struct reports reports = {0};
	struct plan plan = {0};

	if (snapshot->config.settings.values[SETTING_DEVICE])
		invocation_plan(invocation, &plan);
	plan_free(&plan);
	config_check_limit(&snapshot->config, &reports);
	check_map_lines(snapshot, &reports);
	invocation_log(invocation, &reports);
}
