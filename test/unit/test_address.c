/* SPDX-License-Identifier: BSD-2-Clause */
/* libfabric's plan, in which all ranks' NICs have one kind of address. */
#include "check.h"

/* For each NIC by name: 4, 6, "-" for no address or "?" for unknown. */
static void set_addresses(const char *kinds)
{
	static const char letters[] = {[ADDRESS_UNKNOWN] = '?',
				       [ADDRESS_NONE] = '-',
				       [ADDRESS_IPV6] = '6',
				       [ADDRESS_IPV4] = '4',
				       '\0'};

	assert_int_equal(strlen(kinds), machine->nic_count);
	for (size_t i = 0; kinds[i]; i++)
		machine->nics[i].address = (enum address_kind)(
			strchr(letters, kinds[i]) - letters);
}

static const char *owned_with(const char *policy, const char *kinds)
{
	set_addresses(kinds);
	assert_int_equal(decide_for_list(policy, "gpu:0"), 0);
	return owned();
}

#define EACH_ITS_OWN "mlx5_0 mlx5_1 mlx5_2 mlx5_3"

TEST(a_nic_without_an_address_is_left_to_the_other_stacks)
{
	add_sample_machine();
	assert_string_equal(owned_with("auto", "-444"),
			    "mlx5_1 mlx5_1 mlx5_2 mlx5_3");
	assert_true(report_is_node_wide(warnings->items));
	assert_warned_once("mlx5_0 has no IPv4 address");
	assert_reason("mlx5_0", "kind of IP address");
	assert_int_equal(
		ranking_count_kept(&fixture.plan, fixture.plan.chosen, 4), 3);

	assert_string_equal(chosen_for_gpus(), EACH_ITS_OWN);
	assert_silent();
}

TEST(where_the_addresses_agree_the_plan_stands)
{
	static const char *const cases[] = {"4444", "6666", "----", "????",
					    "?44?"};

	add_sample_machine();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(owned_with("auto", cases[i]), EACH_ITS_OWN);
		assert_silent();
	}
}

TEST(ipv4_comes_before_ipv6_and_that_before_none)
{
	add_sample_machine();
	assert_string_equal(owned_with("auto", "64-4"),
			    "mlx5_1 mlx5_1 mlx5_3 mlx5_3");
	assert_warned_once("mlx5_0, mlx5_2 have no IPv4 address");
	assert_string_equal(owned_with("auto", "6--6"),
			    "mlx5_0 mlx5_0 mlx5_3 mlx5_3");
	assert_warned_once("mlx5_1, mlx5_2 have no IP address");
}

TEST(the_address_of_a_nic_that_no_gpu_owns_is_no_matter)
{
	add_sample_machine();
	add_nic("storage", "50/51/5c", 0, 200);
	assert_string_equal(owned_with("auto", "----4"), EACH_ITS_OWN);
	assert_string_equal(owned_with("auto", "4444-"), EACH_ITS_OWN);
	assert_silent();
}

TEST(lost_addresses_do_not_send_a_gpu_to_another_network)
{
	add_sample_machine();
	add_nic("roce0", "50/51/5c", 0, 200)->link_layer = LINK_ETHERNET;
	add_nic("roce1", "50/51/5d", 0, 200)->link_layer = LINK_ETHERNET;
	assert_string_equal(owned_with("auto", "---444"),
			    "mlx5_3 mlx5_3 mlx5_3 mlx5_3");
}

TEST(a_spare_port_without_an_address_is_not_dealt)
{
	add_sample_machine();
	add_nic("port2", "10/11/12/14/1c:00.1", 0, 200);
	assert_string_equal(owned_with("auto", "44444"),
			    "mlx5_0+port2 mlx5_1 mlx5_2 mlx5_3");
	assert_string_equal(owned_with("auto", "4444-"), EACH_ITS_OWN);
	assert_warned_once("port2 has no IPv4 address");
}

TEST(without_gpus_a_rank_minds_the_nics_of_the_other_ranks)
{
	add_numa(0, 0, "0");
	add_numa(1, 1, "1");
	add_nic("a", "1c", 0, 200);
	add_nic("b", "2c", 1, 200);
	add_nic("management", "3c", 1, 25);
	process->binding = machine->numas[0].cpus;

	set_addresses("--4");
	assert_int_equal(decide_for_list("auto", "cpu"), 0);
	assert_string_equal(fixture.plan.chosen->candidates->nic->name, "a");
	assert_silent();
	set_addresses("-44");
	assert_int_equal(decide_for_list("auto", "cpu"), 0);
	assert_string_equal(fixture.plan.chosen->candidates->nic->name, "b");
	assert_warned_once("a has no IPv4 address");
}

TEST(under_manual_a_line_keeps_its_nics_that_have_an_address)
{
	add_sample_machine();
	load_map(span_of("gpu:0 mlx5_0 mlx5_3\ngpu:1 mlx5_1"));
	assert_string_equal(owned_with("manual", "44-4"),
			    "mlx5_0+mlx5_3 mlx5_1 - -");
	assert_string_equal(owned_with("manual", "--4-"),
			    "mlx5_0+mlx5_3 mlx5_1 - -");
	assert_silent();
	assert_string_equal(owned_with("manual", "-444"), "mlx5_3 mlx5_1 - -");
	assert_warned_once("mlx5_0 has no IPv4 address");
}

TEST(under_manual_lines_without_an_address_borrow_in_turn)
{
	add_sample_machine();
	add_nic("a_storage", "50/51/5c", 0, 200);
	load_map(span_of("gpu:0 ib0\ngpu:1 ib1\ngpu:2 ib2\ngpu:3 ib3"));
	assert_string_equal(owned_with("manual", "4--44"),
			    "mlx5_2 mlx5_3 mlx5_2 mlx5_3");
	assert_reason("mlx5_2", "from another line");
	assert_warned_once("mlx5_0, mlx5_1 have no IPv4 address");
}

TEST(the_warning_counts_the_nics_that_it_has_no_room_for)
{
	char name[16];

	for (unsigned int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "mlx5_%02u", i);
		add_nic(name, NULL, UNKNOWN, 200)->address =
			i ? ADDRESS_NONE : ADDRESS_IPV4;
	}
	assert_int_equal(decide_for_list("auto", "cpu"), 0);
	assert_warned_once("mlx5_23 and 76 more have no IPv4 address");
}
