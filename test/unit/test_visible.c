/* SPDX-License-Identifier: BSD-2-Clause */
/* The GPU runtimes' visibility lists. */
#include "check.h"
#include "read/gpu/visible.h"

static struct visible list;

/* Each GPU's address is its first position.  "-" is an unknown UUID. */
static void make_gpus(const char *uuids)
{
	struct span rest = span_of(uuids), uuid;

	free(list.gpus);
	list = (struct visible){0};
	while (span_next(&rest, " ", &uuid)) {
		struct visible_gpu *gpu = visible_add(&list, list.count);

		if (!span_is(uuid, "-"))
			span_copy(uuid, gpu->uuid, sizeof(gpu->uuid));
	}
}

static void make_four(void)
{
	make_gpus("GPU-aa11 GPU-aa22 GPU-bb33 GPU-cc44");
}

static const char *visible(void)
{
	static char digits[8];

	memset(digits, 0, sizeof(digits));
	for (size_t i = 0; i < list.count; i++)
		digits[i] = (char) ('0' + list.gpus[i].addr);
	return digits;
}

static const char *selected(const char *value, enum repeat_rule rule)
{
	make_four();
	visible_select(&list, value, rule);
	return visible();
}

static const char *cuda(const char *value)
{
	return selected(value, REPEAT_ENDS_LIST);
}

static const char *masked(const char *value, bool allow_dots)
{
	make_four();
	visible_mask(&list, value, allow_dots);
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
	assert_int_equal(list.numbering, NUMBERING_SURE);
}

TEST(a_mig_instance_needs_its_parent_or_a_lone_gpu)
{
	assert_string_equal(cuda("MIG-GPU-bb33/1/0"), "2");
	assert_int_equal(list.numbering, NUMBERING_SURE);
	assert_string_equal(cuda("MIG-aa11"), "");
	assert_int_equal(list.numbering, NUMBERING_UNREADABLE);

	make_gpus("GPU-aa11");
	visible_select(&list, "MIG-77ee", REPEAT_ENDS_LIST);
	assert_string_equal(visible(), "0");
	assert_int_equal(list.numbering, NUMBERING_SURE);
}

TEST(without_the_uuids_of_the_driver_only_a_lone_gpu_is_sure)
{
	make_gpus("- -");
	visible_select(&list, "GPU-aa11", REPEAT_ENDS_LIST);
	assert_int_equal(list.numbering, NUMBERING_UNREADABLE);

	make_gpus("-");
	visible_select(&list, "GPU-aa11", REPEAT_ENDS_LIST);
	assert_string_equal(visible(), "0");
	assert_int_equal(list.numbering, NUMBERING_SURE);
}

TEST(uuids_settle_the_order_of_mixed_models)
{
	make_four();
	list.numbering = NUMBERING_MIXED_MODELS;
	visible_select(&list, "GPU-bb,1", REPEAT_ENDS_LIST);
	assert_int_equal(list.numbering, NUMBERING_MIXED_MODELS);
	visible_select(&list, "GPU-aa,GPU-bb", REPEAT_ENDS_LIST);
	assert_int_equal(list.numbering, NUMBERING_SURE);
}

TEST(a_second_list_indexes_what_the_first_left)
{
	assert_string_equal(cuda("3,1,2"), "312");
	visible_renumber(&list);
	visible_select(&list, "2,0,3", REPEAT_IS_SKIPPED);
	assert_string_equal(visible(), "23");
}

TEST(module_ids_need_not_be_positions)
{
	make_gpus("- -");
	list.gpus[0].id = 6;
	list.gpus[1].id = 4;
	visible_select(&list, "4,6,0", REPEAT_IS_SKIPPED);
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

static const char *as_text(struct span span)
{
	static char text[32];

	span_copy(span, text, sizeof(text));
	return text;
}

static const char *mistake_in(const char *value)
{
	make_four();
	return as_text(visible_select(&list, value, REPEAT_ENDS_LIST));
}

TEST(an_entry_that_cannot_be_meant_is_a_mistake)
{
	assert_string_equal(mistake_in("4-7"), "4-7");
	assert_string_equal(mistake_in("0,1-3"), "1-3");
	assert_string_equal(mistake_in("0 1"), "0 1");
	assert_string_equal(mistake_in("4"), "4");
	assert_string_equal(mistake_in("GPU-dd"), "GPU-dd");
	make_four();
	assert_string_equal(as_text(visible_mask(&list, "4-7", false)), "4-7");
}

TEST(hiding_every_gpu_or_listing_too_many_is_no_mistake)
{
	static const char *const forms[] = {"",	    "-1",   "NoDevFiles",
					    "none", "0,1,", "0,1,2,3,4,5,6,7",
					    "0,0"};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		assert_string_equal(mistake_in(forms[i]), "");
	make_four();
	assert_string_equal(as_text(visible_mask(&list, "3,4", false)), "");
}
