/* SPDX-License-Identifier: BSD-2-Clause */
/* Picking one entry for each physical NIC. */
#include "check.h"

/* The rails' serials, under the order mlx5_3, mlx5_2, mlx5_1, mlx5_0. */
static const char *rails_up_to(size_t max)
{
	static char serials[9];
	struct fi_info *rails[8];
	size_t count;

	assert_int_equal(decide("auto", "gpu:3"), 0);
	count = info_pick_rails(fixture.list, &fixture.plan, rails, max);
	for (size_t i = 0; i < count; i++)
		serials[i] = (char) ('0' + entry_serial(rails[i]));
	serials[count] = '\0';
	return serials;
}

TEST(rails_are_the_first_entries_of_the_best_nics)
{
	add_sample_machine();
	assert_string_equal(rails_up_to(8), "");
	add_entries("* mlx5_0 mlx5_3 mlx5_3 mlx5_2 unknown");
	assert_string_equal(rails_up_to(8), "241");
	assert_string_equal(rails_up_to(2), "24");
	assert_string_equal(rails_up_to(0), "");
	assert_string_equal(
		listed(), "*/0 mlx5_0/1 mlx5_3/2 mlx5_3/3 mlx5_2/4 unknown/5");
}

TEST(an_unusable_nic_is_no_rail)
{
	add_sample_machine();
	the_nic("mlx5_3")->excluded = true;
	add_entries("mlx5_3 mlx5_0");
	assert_string_equal(rails_up_to(8), "1");
}

TEST(every_rail_agrees_with_the_first)
{
	add_sample_machine();
	add_entry("mlx5_2")->caps = FI_RMA;
	add_entry("mlx5_2")->mode = FI_RX_CQ_DATA;
	add_entry("mlx5_2")->addr_format = FI_SOCKADDR_IN6;
	add_entry("mlx5_2")->ep_attr->type = FI_EP_DGRAM;
	add_entry("mlx5_2")->ep_attr->protocol = FI_PROTO_IWARP;
	add_entry("mlx5_2")->ep_attr->protocol_version = 2;
	set_text(&add_entry("mlx5_2")->fabric_attr->prov_name, "verbs;ofi_rxm");
	set_text(&add_entry("mlx5_2")->fabric_attr->name, "IB-0xfe81");
	add_entry("mlx5_3");
	assert_string_equal(rails_up_to(8), "8");
	add_entry("mlx5_2");
	assert_string_equal(rails_up_to(8), "89");
}

TEST(functions_of_a_port_are_one_rail_and_ports_of_a_card_two)
{
	add_sample_machine();
	add_vf("vf0", "4c:00.2", "mlx5_3");
	add_vf("vf1", "4c:00.3", "mlx5_3");
	add_nic("port2", "40/41/42/44/4c:00.1", 1, 200);
	add_entries("vf1 vf0 port2");
	assert_string_equal(rails_up_to(8), "21");
	add_entry("mlx5_3");
	assert_string_equal(rails_up_to(8), "32");
}
