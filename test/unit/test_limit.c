/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping the first NICs of a list. */
#include <netinet/in.h>

#include "check.h"
#include "core/entry.h"

/* Each NIC of the list is the machine's, and they rank as they first appear. */
static void plan_as_listed(void)
{
	char map[256] = "gpu:0";

	if (!machine->gpu_count)
		add_gpu("17", 0);
	for (struct fi_info *entry = fixture.list; entry; entry = entry->next) {
		const char *name = entry_device_name(entry);

		if (!name)
			continue;
		if (!machine_nic(machine, name))
			add_nic(name, NULL, UNKNOWN, 200);
		append_word(map, sizeof(map), name);
	}
	load_map(span_of(map));
	decide("manual", "gpu:0");
}

static const char *sorted_and_limited(size_t limit, const struct fi_info *hints)
{
	assert_int_equal(sort_list(), 0);
	info_limit(&fixture.list, &fixture.order, limit, hints);
	return listed();
}

static const char *limited(size_t limit, const struct fi_info *hints)
{
	plan_as_listed();
	return sorted_and_limited(limit, hints);
}

TEST(the_limit_counts_nics_and_not_entries)
{
	add_entries("mlx5_1 mlx5_1 mlx5_10 b mlx5_1");
	assert_string_equal(limited(9, NULL),
			    "mlx5_1/0 mlx5_1/1 mlx5_1/4 mlx5_10/2 b/3");
	assert_string_equal(limited(2, NULL),
			    "mlx5_1/0 mlx5_1/1 mlx5_1/4 mlx5_10/2");
	assert_string_equal(limited(1, NULL), "mlx5_1/0 mlx5_1/1 mlx5_1/4");
}

TEST(a_limit_of_0_keeps_all)
{
	add_entries("a b");
	assert_string_equal(limited(0, NULL), "a/0 b/1");
}

TEST(wildcard_entries_stay_and_do_not_count)
{
	assert_string_equal(limited(1, NULL), "");
	add_entries("*");
	assert_string_equal(limited(1, NULL), "*/0");
	add_entries("a b *");
	assert_string_equal(limited(1, NULL), "*/0 a/1 */3");
}

TEST(only_nics_on_the_wanted_fabric_count)
{
	struct fi_fabric_attr fabric = {.name = "IB-0xFE81"};
	struct fi_info hints = {.fabric_attr = &fabric};

	add_entries("a");
	set_text(&add_entry("b")->fabric_attr->name, "IB-0xfe81");
	set_text(&add_entry("c")->fabric_attr->name, "IB-0xfe81");
	assert_string_equal(limited(1, &hints), "b/1");
}

TEST(only_nics_with_the_wanted_domain_count)
{
	struct fi_domain_attr domain = {.name = "b-dgram"};
	struct fi_info hints = {.domain_attr = &domain};

	add_entries("a b");
	set_text(&add_entry("b")->domain_attr->name, "b-dgram");
	assert_string_equal(limited(1, &hints), "b/1 b/2");
}

TEST(only_nics_with_the_wanted_address_format_count)
{
	static const struct {
		uint32_t format;
		const char *kept;
	} cases[] = {
		{FI_FORMAT_UNSPEC, "ud/0"}, {FI_ADDR_IB_UD, "ud/0"},
		{FI_SOCKADDR, "v6/1"},	    {FI_SOCKADDR_IN6, "v6/1"},
		{FI_SOCKADDR_IN, "v4/2"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fi_info hints = {.addr_format = cases[i].format};

		fixture_reset();
		add_entry("ud")->addr_format = FI_ADDR_IB_UD;
		add_entry("v6")->addr_format = FI_SOCKADDR_IN6;
		add_entry("v4")->addr_format = FI_SOCKADDR_IN;
		assert_string_equal(limited(1, &hints), cases[i].kept);
	}
}

TEST(hints_that_nothing_fits_do_not_empty_the_list)
{
	struct fi_fabric_attr fabric = {.name = "elsewhere"};
	struct fi_info hints = {.fabric_attr = &fabric};

	add_entries("a b");
	assert_string_equal(limited(1, &hints), "a/0");
}

TEST(a_bad_limit_is_reported_and_keeps_all)
{
	static const char *const bad[] = {"-1", "1.5", "one", "1,2",
					  "4294967297"};

	assert_int_equal(fixture.config.limit, 0);
	configure(SETTING_LIMIT, " 2 ");
	assert_int_equal(fixture.config.limit, 2);
	assert_silent();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		configure(SETTING_LIMIT, bad[i]);
		assert_int_equal(fixture.config.limit, 0);
		assert_warned_once("is ignored");
	}
}

static const char *limited_for_gpu(const char *names, size_t limit)
{
	fi_freeinfo(fixture.list);
	fixture.list = NULL;
	fixture.entries_made = 0;
	add_entries(names);
	assert_int_equal(decide("auto", "gpu:0"), 0);
	return sorted_and_limited(limit, NULL);
}

TEST(the_limit_own_keeps_the_own_nics_of_the_target)
{
	add_sample_machine();
	assert_int_equal(configure(SETTING_LIMIT, "Own"), 0);
	assert_int_equal(fixture.config.limit, LIMIT_ASSIGNED);
	assert_silent();
	assert_string_equal(limited_for_gpu("mlx5_1 mlx5_0", LIMIT_ASSIGNED),
			    "mlx5_0/1");
	add_nic("port2", "10/11/12/14/1c:00.1", 0, 200);
	assert_string_equal(
		limited_for_gpu("port2 mlx5_1 mlx5_0", LIMIT_ASSIGNED),
		"mlx5_0/2 port2/0");

	/* A list that lacks one is not filled up, nor ever emptied. */
	assert_string_equal(limited_for_gpu("port2 mlx5_1", LIMIT_ASSIGNED),
			    "port2/0");
	assert_string_equal(limited_for_gpu("mlx5_2 mlx5_1", LIMIT_ASSIGNED),
			    "mlx5_1/1");
}

TEST(a_limit_keeps_an_unusable_nic_only_as_the_last)
{
	add_sample_machine();
	the_nic("mlx5_0")->excluded = true;
	the_nic("mlx5_2")->up = false;
	assert_string_equal(limited_for_gpu("mlx5_0 mlx5_1 mlx5_2", 3),
			    "mlx5_1/1");
	assert_int_equal(
		ranking_count_kept(&fixture.plan, fixture.plan.chosen, 3), 2);
	assert_string_equal(limited_for_gpu("mlx5_2 mlx5_0", 3), "mlx5_0/1");
}

TEST(nics_that_sysfs_lacks_are_kept_whole_or_not_at_all)
{
	add_sample_machine();
	assert_string_equal(limited_for_gpu("x y x", 1), "x/0 x/2");
	assert_string_equal(limited_for_gpu("x mlx5_1 x", 2), "mlx5_1/1");
}

TEST(without_an_answer_no_limit_applies)
{
	add_sample_machine();
	add_entries("mlx5_3 mlx5_0");
	load_map(span_of("gpu:1 mlx5_0"));
	assert_int_equal(decide("manual", "gpu:0"), -FI_ENODATA);
	assert_string_equal(sorted_and_limited(1, NULL), "mlx5_3/0 mlx5_0/1");
}

TEST(a_call_for_one_address_is_told_from_a_listener)
{
	struct sockaddr_in ipv4 = {.sin_family = AF_INET};
	struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6};
	struct fi_info hints = {.src_addr = &ipv4, .src_addrlen = sizeof(ipv4)};

	assert_true(info_call_names_address("192.0.2.1", NULL));
	assert_false(info_call_names_address("0.0.0.0", NULL));
	assert_false(info_call_names_address("::", NULL));
	assert_false(info_call_names_address(NULL, NULL));

	assert_false(info_call_names_address(NULL, &hints));
	ipv4.sin_addr.s_addr = htonl(0xc0000201);
	assert_true(info_call_names_address(NULL, &hints));

	hints = (struct fi_info){.dest_addr = &ipv6,
				 .dest_addrlen = sizeof(ipv6)};
	assert_false(info_call_names_address(NULL, &hints));
	ipv6.sin6_addr.s6_addr[0] = 0x20;
	assert_true(info_call_names_address(NULL, &hints));
}
