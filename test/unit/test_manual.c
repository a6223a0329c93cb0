/* SPDX-License-Identifier: BSD-2-Clause */
/* What the manual policy makes of a line. */
#include "check.h"

/* The list in an order that is neither the names' nor the addresses'. */
static const char *listed_under(const char *map, const char *target)
{
	add_entries("mlx5_2 mlx5_0 mlx5_3 mlx5_1 mlx5_2");
	assert_int_equal(load_map(span_of(map)), 0);
	if (decide("manual", target))
		return "no answer";
	sort_list();
	return listed();
}

TEST(the_line_comes_first_and_the_rest_go_by_name)
{
	add_sample_machine();
	the_nic("mlx5_3")->rate_mbps = 10000;
	assert_string_equal(listed_under("gpu:0 mlx5_3 mlx5_1", "gpu:0"),
			    "mlx5_3/2 mlx5_1/3 mlx5_0/1 mlx5_2/0 mlx5_2/4");
	add_nic("mlx5_10", "10/11/12/13/1d", 0, 200);
	assert_string_equal(ranked("manual", "gpu:0"),
			    "mlx5_3 mlx5_1 mlx5_0 mlx5_2 mlx5_10");
	assert_silent();
}

TEST(the_map_and_the_target_need_not_spell_alike)
{
	add_sample_machine();
	load_map(span_of("GPU-bb ib0\n27:00.0 ib2\ngpu:3 ib1"));
	process->local_rank = 1;
	assert_string_equal(chosen("manual", "gpu:rank"), "mlx5_2");
	assert_string_equal(chosen("manual", "37:00.0"), "mlx5_0");
	assert_string_equal(chosen("manual", "GPU-cc"), "mlx5_1");
}

TEST(an_unusable_first_choice_goes_last)
{
	add_sample_machine();
	the_nic("mlx5_2")->excluded = true;
	assert_string_equal(listed_under("gpu:0 mlx5_2 mlx5_1", "gpu:0"),
			    "mlx5_1/3 mlx5_0/1 mlx5_3/2 mlx5_2/0 mlx5_2/4");
	assert_silent();
}

TEST(a_line_with_no_usable_nic_gives_no_answer)
{
	add_sample_machine();
	the_nic("mlx5_2")->up = false;
	assert_string_equal(listed_under("gpu:0 mlx5_2", "gpu:0"), "no answer");
	assert_warned_once("nics.map:1: every NIC on this line is down");
}

TEST(names_are_matched_whole)
{
	add_sample_machine();
	add_nic("mlx5_10", "5c", 0, 200);
	load_map(span_of("gpu:0 mlx5_10\ngpu:1 mlx5_1\ngpu:2 mlx5_\ngpu:3 "
			 "mlx5_100 ib2"));
	assert_string_equal(chosen("manual", "gpu:0"), "mlx5_10");
	assert_string_equal(chosen("manual", "gpu:1"), "mlx5_1");
	assert_silent();
	assert_int_equal(decide("manual", "gpu:2"), -FI_ENODATA);
	assert_warned_once("nics.map:3: unknown NIC \"mlx5_\"");
	assert_string_equal(chosen("manual", "gpu:3"), "mlx5_2");
	assert_warned_once("nics.map:4: unknown NIC \"mlx5_100\"");
}

TEST(an_rdma_name_wins_over_an_interface_of_that_name)
{
	add_sample_machine();
	add_nic("ib0", "5c", 0, 200);
	load_map(span_of("gpu:0 ib0 mlx5_3"));
	assert_string_equal(ranked("manual", "gpu:0"),
			    "ib0 mlx5_3 mlx5_0 mlx5_1 mlx5_2");
}

TEST(an_address_names_every_nic_on_it)
{
	add_sample_machine();
	add_nic("sf", "40/41/42/44/4c", 1, 200);
	load_map(span_of("gpu:0 4c:00.0"));
	assert_string_equal(ranked("manual", "gpu:0"),
			    "mlx5_3 sf mlx5_0 mlx5_1 mlx5_2");
}

TEST(a_device_without_a_line_is_reported)
{
	add_sample_machine();
	assert_string_equal(listed_under("gpu:0 mlx5_2", "gpu:1"), "no answer");
	assert_warned_once("no line for 0000:27:00.0");
	assert_string_equal(listed_under("", "gpu:0"), "no answer");
	assert_warned_once("no line for 0000:17:00.0");
}

TEST(only_an_explicit_cpu_target_is_a_mistake)
{
	add_sample_machine();
	process->gpu_count = 0;
	assert_string_equal(listed_under("gpu:0 mlx5_2", "gpu:rank"),
			    "no answer");
	assert_silent();
	assert_int_equal(decide("manual", "cpu"), -FI_ENODATA);
	assert_warned_once("use the auto policy");
}
