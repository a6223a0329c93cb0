/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of the installation and the settings. */
#include <rdma/fabric.h>

#include "check/check.h"
#include "policy/map_lines.h"
#include "policy/policy.h"
#include "policy/resolve.h"

void check_plugin(struct findings *findings,
		  const struct invocation *invocation)
{
	const char *policy =
		invocation->snapshot.config.settings.values[SETTING_POLICY];

	if (invocation->plugin_attached || invocation->capture)
		return;
	add_finding(findings->faults, FINDING_PLUGIN_NOT_LOADED,
		    policy_find(policy) == policy_find("off") ?
			    "set FI_VERBS_NIC_AFFINITY_POLICY to something "
			    "other than off" :
			    "put its directory (" PROVIDER_DIR ") in "
			    "FI_PROVIDER_PATH; if it is there, "
			    "FI_LOG_LEVEL=info says why it declined",
		    "libfabric %u.%u has not loaded the plugin",
		    FI_MAJOR(fi_version()), FI_MINOR(fi_version()));
}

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
	invocation_say(invocation, &reports);
}
