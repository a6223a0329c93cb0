/* SPDX-License-Identifier: BSD-2-Clause */
/* What check asks of the settings. */
#include <stdio.h>

#include "check/check.h"
#include "policy/plan.h"

/* A missing device is no fault: a job may well set its own. */
void check_settings(struct invocation *invocation)
{
	const struct snapshot *snapshot = &invocation->snapshot;
	struct plan_input input = snapshot_input(snapshot);
	struct reports reports = {0};
	struct plan plan = {0};

	if (snapshot->config.settings.values[SETTING_DEVICE])
		invocation_plan(invocation, &plan);
	plan_free(&plan);
	config_check_unused(&snapshot->config, &reports);
	map_check(&input, &reports);
	invocation_log(invocation, &reports);
}
