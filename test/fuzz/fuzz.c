/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *setting;

void expect_no_fault(const char *fault)
{
	if (!fault)
		return;
	fprintf(stderr, "broken: %s\n", fault);
	abort();
}

const char *as_setting(struct span input)
{
	if (!setting)
		setting = strndup(input.text, input.len);
	return setting;
}

void add_awkward_machine(void)
{
	add_sample_machine();
	add_vf("vf", "1c:00.2", "mlx5_0");
	add_nic("mlx5_10", "10001:80:05.0", UNKNOWN, 25);
	add_nic("rxe0", NULL, UNKNOWN, 0)->link_layer = LINK_ETHERNET;
	the_nic("mlx5_1")->up = false;
	add_address(the_nic("mlx5_0"), "192.0.2.1/25");
	add_address(the_nic("mlx5_2"), "192.0.2.129/25");
	add_address(the_nic("mlx5_2"), "2001:db8::1/64");
}

static void list_every_nic(void)
{
	fi_freeinfo(fixture.list);
	fixture.list = NULL;
	fixture.entries_made = 0;
	add_entries("* ghost");
	for (size_t i = 0; i < machine->nic_count; i++)
		add_entry(machine->nics[i].name);
	add_entry(machine->nics[0].name);
}

int plan_and_apply(const char *policy, const char *target)
{
	int ret = decide_for_list(policy, target);

	EXPECT(ret != -FI_ENOMEM);
	if (ret)
		return ret;
	list_every_nic();
	expect_no_fault(fault_in_plan());
	expect_no_fault(fault_in_applying(2));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fixture_reset();
	fuzz_one((struct span){(const char *) data, size});
	for (size_t i = 0; i < warnings->count; i++)
		for (const char *c = warnings->items[i].cause; *c; c++)
			EXPECT((unsigned char) *c >= ' ');
	fixture_reset();
	free(setting);
	setting = NULL;
	return 0;
}
