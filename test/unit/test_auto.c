/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy for a device: its rules in turn, and the spread of GPUs. */
#include "check.h"

/* Neither is beside the GPU, so both are on the network. */
static void add_near_and_far(unsigned int near_gbps, unsigned int far_gbps)
{
	add_gpu("10/11/12/17", 0);
	add_nic("near", "10/1c", 0, near_gbps);
	add_nic("far", "00/01/0c", 1, far_gbps);
}

TEST(each_gpu_gets_the_nic_on_its_switch)
{
	add_sample_machine();
	assert_string_equal(chosen_for_gpus(), "mlx5_0 mlx5_1 mlx5_2 mlx5_3");
	assert_string_equal(ranked("auto", "gpu:3"),
			    "mlx5_3 mlx5_2 mlx5_1 mlx5_0");
	assert_reason("mlx5_3", "shared PCIe switch");
	assert_reason("mlx5_2", "same NUMA node");
	assert_silent();
}

TEST(unusable_nics_rank_after_even_a_slow_one)
{
	add_sample_machine();
	add_nic("slow", "f0/fc", 1, 25);
	the_nic("mlx5_0")->up = false;
	the_nic("mlx5_1")->excluded = true;
	the_nic("mlx5_2")->inaccessible = true;
	assert_string_equal(ranked("auto", "gpu:0"),
			    "mlx5_3 slow mlx5_0 mlx5_1 mlx5_2");
	assert_reason("slow", "card-per-gpu");
	assert_reason("mlx5_0", "down");
	assert_reason("mlx5_1", "excluded");
	assert_reason("mlx5_2", "may not open");
	assert_string_equal(chosen_for_gpus(), "mlx5_3 mlx5_3 mlx5_3 mlx5_3");
}

TEST(with_no_usable_nic_there_is_no_answer)
{
	add_gpu("17", 0);
	assert_int_equal(decide("auto", "gpu:0"), -FI_ENODATA);
	assert_warned_once("no RDMA device");
	add_nic("dead", "1c", 0, 200)->up = false;
	assert_int_equal(decide("auto", "gpu:0"), -FI_ENODATA);
	assert_warned_once("every NIC is down");
}

TEST(slow_means_a_quarter_or_less)
{
	add_near_and_far(100, 400);
	assert_string_equal(ranked("auto", "gpu:0"), "far near");
	the_nic("near")->rate_mbps++;
	assert_string_equal(ranked("auto", "gpu:0"), "near far");
}

TEST(an_unusable_nic_sets_no_pace)
{
	add_near_and_far(100, 200);
	add_nic("dead", "20/2c", 0, 800)->up = false;
	assert_string_equal(ranked("auto", "gpu:0"), "near far dead");
}

TEST(an_unknown_speed_is_not_slow)
{
	add_near_and_far(0, 400);
	assert_string_equal(ranked("auto", "gpu:0"), "near far");
}

TEST(a_narrow_pcie_link_makes_a_nic_slow)
{
	add_near_and_far(400, 400);
	the_nic("near")->link = (struct pcie_link){8000, 8};
	assert_string_equal(ranked("auto", "gpu:0"), "far near");
	assert_reason("near", "only 63 Gb/s");
}

TEST(a_wide_pcie_link_does_not_make_a_nic_fast)
{
	add_near_and_far(25, 400);
	the_nic("near")->link = (struct pcie_link){32000, 16};
	assert_string_equal(ranked("auto", "gpu:0"), "far near");
}

TEST(the_corrected_speed_is_what_counts)
{
	add_near_and_far(100, 400);
	the_nic("near")->bond.mbps = 200000;
	assert_string_equal(chosen("auto", "gpu:0"), "near");
	the_nic("far")->override_mbps = 800000;
	assert_string_equal(chosen("auto", "gpu:0"), "far");
}

TEST(speed_decides_only_at_one_distance)
{
	add_near_and_far(200, 400);
	add_nic("quick", "10/1d", 0, 300);
	assert_string_equal(ranked("auto", "gpu:0"), "quick near far");
	assert_reason("near", "slower");
	assert_reason("far", "farther");
}

TEST(gpus_are_spread_over_tied_nics_in_pci_order)
{
	add_gpu("10/11/15", 0);
	add_gpu("10/11/16", 0);
	add_gpu("10/11/17", 0);
	add_nic("a", "10/11/1d", 0, 200);
	add_nic("b", "10/11/1c", 0, 200);
	assert_string_equal(chosen_for_gpus(), "b a b");
	assert_reason("b", "2 tied NICs");
}

TEST(gpus_are_not_spread_to_a_worse_nic)
{
	add_near_and_far(200, 200);
	add_gpu("10/11/12/18", 0);
	add_nic("slower", "10/1d", 0, 100);
	assert_string_equal(chosen_for_gpus(), "near near");
}

TEST(the_gpu_with_the_fewest_choices_picks_first)
{
	add_gpu("00/07", 0);
	add_gpu("10/11/17", 0);
	add_nic("a", "10/11/1c", 0, 200);
	add_nic("b", "20/21/2c", 0, 200);
	assert_string_equal(chosen_for_gpus(), "b a");
}

TEST(each_card_gets_a_gpu_before_any_gets_two)
{
	add_gpu("10/11/14", 0);
	add_gpu("10/11/15", 0);
	add_gpu("10/11/16", 0);
	add_gpu("10/11/17", 0);
	add_nic("a0", "10/11/1c:00.0", 0, 200);
	add_nic("a1", "10/11/1c:00.1", 0, 200);
	add_nic("b0", "10/11/1d:00.0", 0, 200);
	add_nic("b1", "10/11/1d:00.1", 0, 200);
	assert_string_equal(chosen_for_gpus(), "a0 b0 a1 b1");
}

TEST(virtual_functions_share_the_wire_of_their_parent)
{
	add_gpu("10/11/14", 0);
	add_gpu("10/11/15", 0);
	add_gpu("10/11/16", 0);
	add_gpu("10/11/17", 0);
	add_nic("a", "10/11/1c", 0, 200);
	add_vf("a_vf0", "1c:01.0", "a");
	add_vf("a_vf1", "1c:02.0", "a");
	add_nic("b", "10/11/1d", 0, 200);
	assert_string_equal(chosen_for_gpus(), "a b a_vf0 b");

	/* So that a limit of 2 keeps two physical ports. */
	assert_string_equal(ranked("auto", "gpu:0"), "a b a_vf0 a_vf1");
}

TEST(nics_without_an_address_share_nothing)
{
	add_gpu("16", 0);
	add_gpu("17", 0);
	add_nic("rxe10", NULL, UNKNOWN, 10);
	add_nic("rxe2", NULL, UNKNOWN, 10);
	assert_string_equal(chosen_for_gpus(), "rxe2 rxe10");
	assert_false(nics_share_phys_port(the_nic("rxe2"), the_nic("rxe10")));
	assert_false(nics_share_card(the_nic("rxe2"), the_nic("rxe10")));
}

TEST(hidden_gpus_keep_their_share)
{
	add_gpu("10/11/17", 0);
	add_gpu("10/11/16", 0);
	add_nic("a", "10/11/1c", 0, 200);
	add_nic("b", "10/11/1d", 0, 200);
	process->gpu_count = 1;
	assert_string_equal(chosen("auto", "gpu:0"), "b");
}

TEST(any_pci_device_can_be_the_target)
{
	add_sample_machine();
	add_device("30/31/32/35/3e", 1);
	assert_string_equal(chosen("auto", "3e:00.0"), "mlx5_2");
	add_nic("twin", "30/31/32/34/3c:00.1", 1, 200);
	assert_string_equal(chosen("auto", "3c:00.1"), "twin");
	assert_string_equal(chosen("auto", "3c:00.0"), "mlx5_2");
}
