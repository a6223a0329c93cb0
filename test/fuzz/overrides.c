/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_VERBS_NIC_SPEED, then after a "|" FI_VERBS_NIC_AFFINITY_EXCLUDE. */
#include <string.h>

#include "fuzz.h"
#include "policy/overrides.h"

static void check_speeds(struct span input)
{
	bool any = false;

	override_speeds(machine, as_setting(input), warnings);
	for (size_t i = 0; i < machine->nic_count; i++) {
		EXPECT(machine->nics[i].override_mbps <= NIC_MAX_MBPS);
		any |= machine->nics[i].override_mbps != 0;
	}

	/* A setting has an effect or a warning, and no effect if ignored. */
	EXPECT(any || fixture.warning_count || !*as_setting(input));
	EXPECT(!any || !strstr(fixture.last_warning, "\" is ignored;"));
}

void fuzz_one(struct span input)
{
	struct span speeds = span_take_until(&input, "|");
	char names[256];

	add_awkward_machine();
	check_speeds(speeds);
	span_skip(&input, "|");
	span_copy(input, names, sizeof(names));
	override_excluded(machine, names, warnings);

	EXPECT(!rank_and_apply("auto", "gpu:0") ==
	       node_has_usable_nic(machine));
	EXPECT(!rank_and_apply("auto", "cpu") == node_has_usable_nic(machine));
}
