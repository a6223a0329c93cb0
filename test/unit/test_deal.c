/* SPDX-License-Identifier: BSD-2-Clause */
/* Each GPU's own NICs under auto, and the places after them. */
#include "check.h"

static const char *own_nics(void)
{
	assert_int_equal(decide("auto", "cpu"), 0);
	return owned();
}

static void add_two_gpus_on_a_switch(void)
{
	add_gpu("10/11/16", 0);
	add_gpu("10/11/17", 0);
}

TEST(speeds_within_a_fifth_of_the_best_are_equal)
{
	add_two_gpus_on_a_switch();
	add_nic("a", "10/11/1c", 0, 320);
	add_nic("b", "10/11/1d", 0, 400);
	assert_string_equal(own_nics(), "a b");
	the_nic("a")->rate_mbps--;
	assert_string_equal(own_nics(), "b b");
}

TEST(a_gpu_gives_way_where_speeds_make_nearest_nics_overlap)
{
	add_gpu("10/11/17", 0);
	add_nic("x", "10/11/1a", 0, 340);
	add_nic("y", "10/11/1b", 0, 300);
	add_gpu("20/21/27", 0);
	add_gpu("30/31/37", 0);
	add_nic("z", "30/31/3a", 0, 400);
	assert_string_equal(own_nics(), "y x z");
}

TEST(the_gpus_with_the_fewest_choices_pick_first)
{
	add_gpu("10/11/16", 0);
	add_gpu("10/11/17", 0);
	add_gpu("20/21/26", 0);
	add_gpu("20/21/27", 0);
	add_nic("x", "20/21/2c", 0, 200);
	add_nic("y", "30/31/3c", 0, 200);
	assert_string_equal(own_nics(), "y y x x");
}

TEST(spare_cards_are_dealt_in_rounds)
{
	add_two_gpus_on_a_switch();
	add_nic("a", "10/11/1a", 0, 200);
	add_nic("b", "10/11/1b", 0, 200);
	add_nic("c", "10/11/1c", 0, 200);
	assert_string_equal(own_nics(), "a+c b");
	add_nic("d", "10/11/1d", 0, 200);
	assert_string_equal(own_nics(), "a+c b+d");
	decide("auto", "gpu:1");
	assert_reason("d", "its own too");
}

TEST(the_ports_of_a_card_go_to_one_gpu)
{
	add_two_gpus_on_a_switch();
	add_nic("a0", "10/11/1c:00.0", 0, 200);
	add_nic("a1", "10/11/1c:00.1", 0, 200);
	assert_string_equal(own_nics(), "a0 a1");
	add_nic("b0", "10/11/1d:00.0", 0, 200);
	assert_string_equal(own_nics(), "a0+a1 b0");
	add_nic("b1", "10/11/1d:00.1", 0, 200);
	assert_string_equal(own_nics(), "a0+a1 b0+b1");
}

TEST(a_spare_port_goes_to_the_gpu_that_has_its_card)
{
	add_two_gpus_on_a_switch();
	add_nic("a", "10/11/1a", 0, 200);
	add_nic("b0", "10/11/1b:00.0", 0, 200);
	add_nic("b1", "10/11/1b:00.1", 0, 200);
	assert_string_equal(own_nics(), "a b0+b1");
}

TEST(a_spare_on_the_gpus_card_comes_before_an_idle_card)
{
	add_gpu("10/11/17", 0);
	add_nic("a0", "10/11/1a:00.0", 0, 200);
	add_nic("b", "10/11/1b", 0, 200);
	add_vf("a1", "1c:00.0", "a0")->physfn++;
	assert_string_equal(own_nics(), "a0+a1+b");
}

TEST(a_gpu_that_lost_its_nic_picks_after_the_others)
{
	add_gpu("10/11/17", 0);
	add_nic("lost", "10/11/1c", 0, 200)->up = false;
	add_gpu("20/21/27", 0);
	add_nic("x", "20/21/2c", 0, 200);
	add_nic("y", "20/21/2d", 0, 200);
	assert_string_equal(own_nics(), "x x+y");
}

TEST(a_farther_or_slower_port_or_a_virtual_function_is_no_spare)
{
	add_gpu("10/11/17", 0);
	add_nic("a", "10/11/1c", 0, 400);
	add_vf("a_vf", "1c:00.2", "a");
	add_nic("slower", "10/11/1d", 0, 200);
	add_nic("farther", "10/19/1e", 0, 400);
	assert_string_equal(own_nics(), "a");
}

/*
 * One NUMA node: two switches with a GPU and a NIC each, and an idle NIC that
 * the setting keeps on the network.
 */
static void add_two_rails_and_storage(void)
{
	add_nic("storage", "00/01/0c", 0, 200);
	add_gpu("10/11/17", 0);
	add_nic("a", "10/11/1c", 0, 200);
	add_gpu("20/21/27", 0);
	add_nic("b", "20/21/2c", 0, 200);
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].network_named = NAMED_ITSELF;
}

TEST(a_gpu_that_lost_its_nic_shares_one_and_shuns_the_idle)
{
	add_two_rails_and_storage();
	the_nic("a")->up = false;
	the_nic("a")->rate_mbps = 10000;
	assert_string_equal(own_nics(), "b b");
	decide("auto", "gpu:0");
	assert_reason("b", "stands in");

	the_nic("a")->up = the_nic("a")->excluded = true;
	the_nic("a")->rate_mbps = 200000;
	assert_string_equal(own_nics(), "b b");
}

TEST(a_gpu_that_never_had_a_nic_takes_the_idle_one)
{
	add_two_rails_and_storage();
	add_gpu("30/31/37", 0);
	assert_string_equal(own_nics(), "a b storage");

	/* Nor is a dead management port a loss. */
	add_nic("management", "30/31/3c", 0, 25)->up = false;
	assert_string_equal(own_nics(), "a b storage");
}

TEST(a_gpu_that_lost_its_nic_takes_what_would_be_a_spare)
{
	add_two_rails_and_storage();
	add_nic("b2", "20/21/2c:00.1", 0, 200)->network_named = NAMED_ITSELF;
	assert_string_equal(own_nics(), "a b+b2");
	the_nic("a")->up = false;
	assert_string_equal(own_nics(), "b2 b");
}

TEST(a_gpu_that_lost_its_nic_gets_no_spare)
{
	add_gpu("10/11/17", 0);
	add_nic("own", "10/11/1c", 0, 200)->up = false;
	add_nic("x", "20/21/2c", 0, 200);
	add_nic("y", "20/21/2d", 0, 200);
	assert_string_equal(own_nics(), "x");

	/* One port of two is not the whole. */
	add_nic("own2", "10/11/1c:00.1", 0, 200);
	add_nic("third", "10/11/1d", 0, 200);
	assert_string_equal(own_nics(), "own2+third");
}

TEST(gpus_that_lost_their_nics_are_spread)
{
	add_sample_machine();
	the_nic("mlx5_0")->up = the_nic("mlx5_1")->up = false;
	assert_string_equal(own_nics(), "mlx5_2 mlx5_3 mlx5_2 mlx5_3");
}

TEST(nics_that_the_provider_does_not_offer_are_not_dealt)
{
	add_two_gpus_on_a_switch();
	add_nic("a", "10/11/1a", 0, 200)->not_in_provider = true;
	add_nic("b", "10/11/1b", 0, 200);
	add_nic("c", "10/11/1c", 0, 200)->not_in_provider = true;
	add_nic("d", "10/11/1d", 0, 200);
	assert_string_equal(own_nics(), "b d");
	assert_reason("a", "does not offer");
}

static void withhold_gpus_but(unsigned int bits)
{
	for (size_t i = 0; i < machine->gpu_count; i++)
		machine->gpus[i].inaccessible = !(bits >> i & 1);
}

TEST(in_a_pod_only_its_own_gpus_take_part)
{
	add_sample_machine();
	the_nic("mlx5_0")->inaccessible = the_nic("mlx5_1")->inaccessible =
		true;
	withhold_gpus_but(0x5);
	assert_string_equal(own_nics(), "mlx5_3 - mlx5_2 -");
	withhold_gpus_but(0x1);
	assert_string_equal(own_nics(), "mlx5_2+mlx5_3 - - -");
}

TEST(withheld_gpus_alone_make_no_pod)
{
	add_two_rails_and_storage();
	withhold_gpus_but(0x2);
	assert_string_equal(own_nics(), "a b");
	the_nic("storage")->inaccessible = true;
	assert_string_equal(own_nics(), "a b");

	/* Nor does a NIC of which the process has a virtual function. */
	add_vf("a_vf", "1c:00.2", "a");
	the_nic("a")->inaccessible = true;
	assert_string_equal(own_nics(), "a_vf b");
	the_nic("a_vf")->inaccessible = true;
	assert_string_equal(own_nics(), "- b");
}

TEST(a_process_that_may_open_no_gpu_plans_for_all)
{
	add_two_rails_and_storage();
	the_nic("a")->inaccessible = true;
	withhold_gpus_but(0);
	assert_string_equal(own_nics(), "storage b");
}

TEST(tasks_with_one_gpu_each_and_the_same_nics_differ)
{
	add_two_gpus_on_a_switch();
	add_nic("storage", "10/11/1a", 0, 200)->inaccessible = true;
	add_nic("a", "10/11/1c", 0, 200);
	add_nic("b", "10/11/1d", 0, 200);
	withhold_gpus_but(0x1);
	assert_string_equal(chosen("auto", "16:00.0"), "a");
	withhold_gpus_but(0x2);
	assert_string_equal(chosen("auto", "17:00.0"), "b");
}

TEST(a_nic_with_data_direct_is_where_its_dma_function_is)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 1, "4-7");
	add_gpu("10/11/17", 0);
	add_gpu("20/21/27", 0);
	add_nic("a", "30/31/3c", 0, 400);
	add_nic("b", "40/41/4c", 1, 400);
	assert_string_equal(own_nics(), "a a");

	the_nic("a")->data_direct = add_device("20/21/2d", 0)->addr;
	the_nic("b")->data_direct = add_device("10/11/1d", 0)->addr;
	assert_string_equal(own_nics(), "b a");
	decide("auto", "gpu:0");
	assert_reason("b", "Data Direct at 0000:1d:00.0");

	/* The CPUs still reach it through its own function. */
	process->binding = machine->numas[1].cpus;
	assert_string_equal(chosen("auto", "cpu"), "b");
}

TEST(the_cpus_own_one_nic)
{
	add_gpu("10/11/17", 0);
	add_nic("a0", "10/11/1c:00.0", 0, 200);
	add_nic("a1", "10/11/1c:00.1", 0, 200);
	assert_string_equal(own_nics(), "a0+a1");
	assert_int_equal(fixture.plan.chosen->assigned_count, 1);
}

/* A NIC on each GPU's switch, and on each NUMA node an idle one before them. */
static void add_eight_rails(void)
{
	char path[32], name[16];

	add_nic("storage0", "00/01/0c", 0, 400);
	add_nic("storage1", "00/02/0d", 1, 400);
	for (unsigned int n = 1; n <= 8; n++) {
		snprintf(path, sizeof(path), "%x0/%x1/%x7", n, n, n);
		add_gpu(path, n > 4);
		snprintf(path, sizeof(path), "%x0/%x1/%xc", n, n, n);
		snprintf(name, sizeof(name), "rail%u", n);
		add_nic(name, path, n > 4, 400);
	}
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].network_named = NAMED_ITSELF;
}

TEST(later_places_are_spread_over_the_nics_in_use)
{
	add_eight_rails();
	assert_int_equal(decide("auto", "gpu:0"), 0);
	for (size_t place = 0; place < 4; place++) {
		unsigned int seen = 0;

		for (size_t gpu = 0; gpu < 8; gpu++)
			seen |= 1U << (fixture.plan.rankings[gpu]
					       .candidates[place]
					       .nic -
				       machine->nics);

		/* The rails are first by name. */
		assert_int_equal(seen, 0xff);
	}
}

TEST(spreading_never_puts_a_farther_nic_first)
{
	add_eight_rails();
	assert_int_equal(decide("auto", "gpu:7"), 0);
	assert_string_equal(fixture.plan.chosen->candidates[4].nic->name,
			    "storage1");
}
