/* SPDX-License-Identifier: BSD-2-Clause */
/* The GPU runtimes' visibility lists. */
#include "check.h"
#include "groups.h"
#include "node/units.h"

static struct unit_list list;

/* Each unit's address is its first position.  "-" is an unknown UUID. */
static void make_units(const char *uuids)
{
	struct span rest = span_of(uuids), uuid;

	free(list.units);
	list = (struct unit_list){0};
	while (span_next(&rest, " ", &uuid)) {
		struct unit *unit = units_add(&list, list.count);

		if (!span_is(uuid, "-"))
			span_copy(uuid, unit->uuid, sizeof(unit->uuid));
	}
}

static void make_four(void)
{
	make_units("GPU-aa11 GPU-aa22 GPU-bb33 GPU-cc44");
}

static const char *visible(void)
{
	static char digits[8];

	memset(digits, 0, sizeof(digits));
	for (size_t i = 0; i < list.count; i++)
		digits[i] = (char) ('0' + list.units[i].addr);
	return digits;
}

static const char *selected(const char *value, enum repeat_rule rule)
{
	make_four();
	units_select(&list, value, rule);
	return visible();
}

static const char *cuda(const char *value)
{
	return selected(value, REPEAT_ENDS_LIST);
}

static const char *masked(const char *value, bool allow_dots)
{
	make_four();
	units_mask(&list, value, allow_dots);
	return visible();
}

TEST(unset_shows_all_and_empty_none)
{
	assert_string_equal(cuda(NULL), "0123");
	assert_string_equal(cuda(""), "");
	assert_string_equal(cuda("NoDevFiles"), "");
}

TEST(the_order_of_the_list_is_the_new_numbering)
{
	assert_string_equal(cuda("3,0,2,1"), "3021");
	assert_string_equal(cuda("2, 1,"), "21");
}

TEST(a_bad_entry_ends_the_list)
{
	assert_string_equal(cuda("0,2,-1,1"), "02");
	assert_string_equal(cuda("1,4,0"), "1");
	assert_string_equal(cuda("1,,0"), "1");
	assert_string_equal(cuda("1,4294967296"), "1");
}

TEST(a_repeat_ends_the_list_or_is_skipped)
{
	assert_string_equal(selected("2,0,2,1", REPEAT_ENDS_LIST), "20");
	assert_string_equal(selected("2,0,2,1", REPEAT_IS_SKIPPED), "201");
	assert_string_equal(selected("2,GPU-bb,1", REPEAT_IS_SKIPPED), "21");
}

TEST(a_uuid_is_any_unique_prefix)
{
	assert_string_equal(cuda("GPU-cc44,GPU-AA2,0"), "310");
	assert_string_equal(cuda("GPU-b,GPU-aa,3"), "2");
	assert_string_equal(cuda("GPU-cc445"), "");
	assert_int_equal(list.doubt, NUMBERING_SURE);
}

TEST(a_mig_instance_needs_its_parent_or_a_lone_gpu)
{
	assert_string_equal(cuda("MIG-GPU-bb33/1/0"), "2");
	assert_int_equal(list.doubt, NUMBERING_SURE);
	assert_string_equal(cuda("MIG-aa11"), "");
	assert_int_equal(list.doubt, NUMBERING_UNREADABLE);

	make_units("GPU-aa11");
	units_select(&list, "MIG-77ee", REPEAT_ENDS_LIST);
	assert_string_equal(visible(), "0");
	assert_int_equal(list.doubt, NUMBERING_SURE);
}

TEST(without_the_uuids_of_the_driver_only_a_lone_gpu_is_sure)
{
	make_units("- -");
	units_select(&list, "GPU-aa11", REPEAT_ENDS_LIST);
	assert_int_equal(list.doubt, NUMBERING_UNREADABLE);

	make_units("-");
	units_select(&list, "GPU-aa11", REPEAT_ENDS_LIST);
	assert_string_equal(visible(), "0");
	assert_int_equal(list.doubt, NUMBERING_SURE);
}

TEST(uuids_settle_the_order_of_mixed_models)
{
	make_four();
	list.doubt = NUMBERING_MIXED_MODELS;
	units_select(&list, "GPU-bb,1", REPEAT_ENDS_LIST);
	assert_int_equal(list.doubt, NUMBERING_MIXED_MODELS);
	units_select(&list, "GPU-aa,GPU-bb", REPEAT_ENDS_LIST);
	assert_int_equal(list.doubt, NUMBERING_SURE);
}

TEST(a_second_list_indexes_what_the_first_left)
{
	assert_string_equal(cuda("3,1,2"), "312");
	units_renumber(&list);
	units_select(&list, "2,0,3", REPEAT_IS_SKIPPED);
	assert_string_equal(visible(), "23");
}

TEST(module_ids_need_not_be_positions)
{
	make_units("- -");
	list.units[0].id = 6;
	list.units[1].id = 4;
	units_select(&list, "4,6,0", REPEAT_IS_SKIPPED);
	assert_string_equal(visible(), "10");
}

TEST(a_mask_filters_but_does_not_reorder)
{
	assert_string_equal(masked(NULL, false), "0123");
	assert_string_equal(masked("", false), "0123");
	assert_string_equal(masked("3, 1,9,1", false), "13");
	assert_string_equal(masked("2.1,0.0,0.1", true), "02");
	assert_string_equal(masked("2.1,3", false), "3");
}

int test_units(void)
{
	const struct CMUnitTest tests[] = {
		CASE(unset_shows_all_and_empty_none),
		CASE(the_order_of_the_list_is_the_new_numbering),
		CASE(a_bad_entry_ends_the_list),
		CASE(a_repeat_ends_the_list_or_is_skipped),
		CASE(a_uuid_is_any_unique_prefix),
		CASE(a_mig_instance_needs_its_parent_or_a_lone_gpu),
		CASE(without_the_uuids_of_the_driver_only_a_lone_gpu_is_sure),
		CASE(uuids_settle_the_order_of_mixed_models),
		CASE(a_second_list_indexes_what_the_first_left),
		CASE(module_ids_need_not_be_positions),
		CASE(a_mask_filters_but_does_not_reorder),
	};

	return cmocka_run_group_tests_name("units", tests, NULL, NULL);
}
