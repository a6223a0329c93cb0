/* SPDX-License-Identifier: BSD-2-Clause */
/* Lists from providers whose PCI NICs are no RDMA devices. */
#include "check.h"

static struct fi_link_attr *add_foreign(const char *name, const char *addr,
					uint64_t gbps)
{
	struct fi_info *entry = add_entry(name);

	set_entry_address(entry, addr);
	entry->nic->link_attr->speed = gbps * 1000000000;
	return entry->nic->link_attr;
}

static const char *reordered(const char *policy, const char *target)
{
	assert_int_equal(decide(policy, target), 0);
	sort_list();
	return listed();
}

static void add_foreign_devices(void)
{
	add_sample_machine();
	add_device("10/11/12/15/1e", 0);
	add_device("40/41/42/45/4e", 1);
}

TEST(a_list_of_rdma_devices_keeps_the_nics_of_the_machine)
{
	add_sample_machine();
	add_entries("* mlx5_0 no_address");
	add_foreign("ib1", "2c", 200);
	assert_int_equal(take_view(), 0);
	assert_false(fixture.view.has_other_nics);
	assert_int_equal(fixture.view.machine.nic_count, 4);
}

TEST(foreign_nics_are_ranked_by_their_place)
{
	add_foreign_devices();
	add_foreign("cxi0", "1e", 200);
	add_entries("lo mlx5_2");
	add_foreign("cxi1", "4e", 200);
	add_foreign("cxi0", "1e", 200);
	assert_int_equal(take_view(), 0);
	assert_int_equal(fixture.view.machine.nic_count, 3);
	assert_string_equal(reordered("auto", "gpu:3"),
			    "cxi1/3 cxi0/0 cxi0/4 mlx5_2/2 lo/1");
}

TEST(foreign_nics_of_one_name_are_told_apart)
{
	add_foreign_devices();
	add_foreign("nic", "1e", 200);
	add_foreign("nic", "4e", 200);
	assert_int_equal(take_view(), 0);
	assert_string_equal(reordered("auto", "gpu:3"), "nic/1 nic/0");
}

TEST(the_list_gives_a_foreign_nic_its_speed_and_state)
{
	add_foreign_devices();
	add_foreign("down", "4e", 200)->state = FI_LINK_DOWN;
	add_foreign("slow", "47:00.1", 25);
	add_foreign("far", "1e", 200);
	assert_int_equal(take_view(), 0);
	assert_string_equal(reordered("auto", "gpu:3"), "far/2 slow/1 down/0");
}

TEST(the_settings_know_a_foreign_nic_by_its_name)
{
	add_foreign_devices();
	add_foreign("cxi0", "1e", 200);
	add_foreign("cxi1", "4e", 200);
	assert_int_equal(take_view(), 0);
	load_map(span_of("gpu:0 cxi1"));
	assert_string_equal(reordered("manual", "gpu:0"), "cxi1/1 cxi0/0");
	configure(SETTING_EXCLUDE, "cxi1");
	assert_string_equal(reordered("auto", "gpu:3"), "cxi0/0 cxi1/1");
	assert_silent();
}

static const char *not_in_provider(void)
{
	static char names[64];

	assert_int_equal(take_view(), 0);
	names[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		if (fixture.view.machine.nics[i].not_in_provider)
			append_word(names, sizeof(names),
				    machine->nics[i].name);
	return names;
}

TEST(a_nic_with_a_datagram_entry_alone_is_not_offered)
{
	add_sample_machine();
	add_entries("* unknown");
	assert_string_equal(not_in_provider(), "");
	add_entry("mlx5_0")->ep_attr->type = FI_EP_DGRAM;
	assert_string_equal(not_in_provider(), "mlx5_1 mlx5_2 mlx5_3");
	add_entries("mlx5_1 mlx5_3");
	assert_string_equal(not_in_provider(), "mlx5_0 mlx5_2");
}
