/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping the first NICs of a list. */
#include "check.h"
#include "groups.h"

static const char *limited(size_t limit, const struct fi_info *hints)
{
	info_limit(&fixture.list, limit, hints);
	return listed();
}

TEST(the_limit_counts_nics_and_not_entries)
{
	add_entries("mlx5_1 mlx5_1 mlx5_10 b mlx5_1");
	assert_string_equal(limited(9, NULL),
			    "mlx5_1/0 mlx5_1/1 mlx5_10/2 b/3 mlx5_1/4");
	assert_string_equal(limited(2, NULL),
			    "mlx5_1/0 mlx5_1/1 mlx5_10/2 mlx5_1/4");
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
	struct context *context = &fixture.context;

	assert_int_equal(context_limit(context), 0);
	settings_set(&context->settings, SETTING_LIMIT, " 2 ");
	assert_int_equal(context_limit(context), 2);
	assert_silent();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		settings_set(&context->settings, SETTING_LIMIT, bad[i]);
		assert_int_equal(context_limit(context), 0);
		assert_warned_once("is ignored");
	}
}

int test_limit(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_limit_counts_nics_and_not_entries),
		CASE(a_limit_of_0_keeps_all),
		CASE(wildcard_entries_stay_and_do_not_count),
		CASE(only_nics_on_the_wanted_fabric_count),
		CASE(only_nics_with_the_wanted_domain_count),
		CASE(only_nics_with_the_wanted_address_format_count),
		CASE(hints_that_nothing_fits_do_not_empty_the_list),
		CASE(a_bad_limit_is_reported_and_keeps_all),
	};

	return cmocka_run_group_tests_name("limit", tests, NULL, NULL);
}
