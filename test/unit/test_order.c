/* SPDX-License-Identifier: BSD-2-Clause */
/* Which NIC an entry stands for, and reordering a list. */
#include <stdio.h>

#include "check.h"
#include "core/entry.h"

/* The order is mlx5_3, mlx5_2, mlx5_1, mlx5_0. */
static const char *reordered(const char *names)
{
	add_entries(names);
	assert_int_equal(decide("auto", "gpu:3"), 0);
	sort_list();
	return listed();
}

TEST(the_entries_of_a_nic_move_together_in_their_order)
{
	add_sample_machine();
	assert_string_equal(reordered("mlx5_0 mlx5_2 mlx5_3 mlx5_0 mlx5_3"),
			    "mlx5_3/2 mlx5_3/4 mlx5_2/1 mlx5_0/0 mlx5_0/3");
}

TEST(hundreds_of_nics_are_sorted_too)
{
	add_sample_machine();
	for (int i = 0; i < 600; i++) {
		char name[16], addr[16];

		snprintf(name, sizeof(name), "far%d", i);
		snprintf(addr, sizeof(addr), "0001:%02x:%02x.0", i / 32,
			 i % 32);
		add_nic(name, addr, UNKNOWN, 200);
	}
	assert_string_equal(
		reordered("far599 other far300 far0 mlx5_3 far300"),
		"mlx5_3/4 far0/3 far300/2 far300/5 far599/0 other/1");
}

TEST(the_list_may_lack_the_best_nic_or_be_empty)
{
	add_sample_machine();
	assert_string_equal(reordered(""), "");
	assert_string_equal(reordered("mlx5_1 mlx5_2"), "mlx5_2/1 mlx5_1/0");
}

TEST(unknown_nics_keep_their_order_ahead_of_the_unusable)
{
	add_sample_machine();
	the_nic("mlx5_3")->excluded = true;
	assert_string_equal(reordered("mlx5_3 z mlx5_30 mlx5_1 z"),
			    "mlx5_1/3 z/1 mlx5_30/2 z/4 mlx5_3/0");
}

TEST(a_wildcard_listener_at_the_head_stays_there)
{
	add_sample_machine();
	assert_string_equal(reordered("* *"), "*/0 */1");
	assert_string_equal(reordered("mlx5_0 * mlx5_3"),
			    "*/0 */1 mlx5_3/4 mlx5_0/2 */3");
}

TEST(an_entry_without_a_device_name_is_known_by_its_domain)
{
	struct nic *nic = add_nic("roce-rail", "1c", 0, 200);
	struct fi_info *entry = add_entry(NULL);

	assert_null(entry_nic(machine, entry));
	set_text(&entry->domain_attr->name, "roce-rail");
	assert_ptr_equal(entry_nic(machine, entry), nic);
	set_text(&entry->domain_attr->name, "roce-rail-dgram");
	assert_ptr_equal(entry_nic(machine, entry), nic);
	set_text(&entry->domain_attr->name, "roce-rail1");
	assert_null(entry_nic(machine, entry));
}

TEST(an_address_has_lost_the_top_of_its_domain)
{
	struct fi_info *entry = add_entry("eth0");

	set_entry_address(entry, "0001:80:05.0");
	add_nic("soft", NULL, UNKNOWN, 10);
	add_nic("behind_vmd", "10001:80:05.0", 0, 200);
	assert_ptr_equal(entry_nic(machine, entry), the_nic("behind_vmd"));
	add_nic("exact", "0001:80:05.0", 0, 200);
	assert_ptr_equal(entry_nic(machine, entry), the_nic("exact"));
}

TEST(an_entry_may_lack_any_attribute)
{
	struct fid_nic nic = {0};
	struct fi_info last = {.nic = &nic}, first = {.next = &last};
	struct fi_info *list = &first, *rail;

	add_sample_machine();
	assert_int_equal(decide("auto", "gpu:0"), 0);
	assert_int_equal(sort_list(), 0);
	assert_int_equal(info_sort(&list, &fixture.order, SPEEDS_CORRECTED), 0);
	info_limit(&list, &fixture.order, 1, NULL);
	assert_int_equal(info_pick_rails(list, &fixture.plan, &rail, 1), 0);
	assert_ptr_equal(list, &first);
	assert_ptr_equal(first.next, &last);
}
