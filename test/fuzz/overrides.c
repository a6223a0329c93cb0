/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings SPEED, EXCLUDE and NETWORK, with a "|" between them. */
#include <string.h>

#include "fuzz.h"

static void check_speeds(struct span input)
{
	bool any = false;

	configure(SETTING_SPEED, as_setting(input));
	for (size_t i = 0; i < machine->nic_count; i++) {
		EXPECT(machine->nics[i].override_mbps <= NIC_MAX_MBPS);
		any |= machine->nics[i].override_mbps != 0;
	}

	/* A setting has an effect or a warning, and no effect if ignored. */
	EXPECT(any || warnings->count ||
	       !fixture.config.settings.values[SETTING_SPEED]);
	EXPECT(!any || !strstr(last_warning().text, "\" is ignored;"));
}

static void configure_from(enum setting setting, struct span text)
{
	char value[256];

	span_copy(text, value, sizeof(value));
	EXPECT(!configure(setting, value));
}

/* The first NIC is on the network that is named, or there is a warning. */
static void check_network(void)
{
	const struct overrides *overrides = &fixture.config.overrides;
	bool is_set = false, is_there = false;

	for (size_t i = 0; i < overrides->count; i++)
		is_set |= overrides->items[i].setting == SETTING_NETWORK;
	for (size_t i = 0; i < machine->nic_count; i++)
		is_there |= machine->nics[i].network_named &&
			    nic_is_usable(&machine->nics[i]);
	if (is_there)
		EXPECT(fixture.plan.chosen->candidates[0].nic->network_named);
	else
		EXPECT(!is_set || warnings->count);
}

void fuzz_one(struct span input)
{
	add_awkward_machine();
	check_speeds(span_take_until(&input, "|"));
	span_skip(&input, "|");
	configure_from(SETTING_EXCLUDE, span_take_until(&input, "|"));
	span_skip(&input, "|");
	configure_from(SETTING_NETWORK, input);

	EXPECT(!plan_and_apply("auto", "gpu:0") ==
	       machine_has_usable_nic(machine));
	check_network();
	EXPECT(!plan_and_apply("auto", "cpu") ==
	       machine_has_usable_nic(machine));
	check_network();
}
