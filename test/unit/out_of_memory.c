/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Fails each of our allocations in turn.  The linker sends the calls of our
 * own objects here; those inside libc, expat and libfabric are not touched.
 */
#include "check.h"
#include "node/topology.h"
#include "node/units.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);
void __wrap_free(void *block);

static struct {
	long successes_left; /* negative once one has failed, or when off */
	bool has_failed;
	void *blocks[256]; /* those not yet freed */
} heap = {.successes_left = -1};

static bool must_fail(void)
{
	if (heap.successes_left < 0 || heap.successes_left--)
		return false;
	heap.has_failed = true;
	return true;
}

static void **slot_of(const void *block)
{
	for (size_t i = 0; i < ARRAY_SIZE(heap.blocks); i++)
		if (heap.blocks[i] == block)
			return &heap.blocks[i];
	return NULL;
}

static void *track(void *block)
{
	void **slot = slot_of(NULL);

	if (!slot)
		abort();
	*slot = block;
	return block;
}

static void untrack(const void *block)
{
	void **slot = slot_of(block);

	if (slot)
		*slot = NULL;
}

void *__wrap_malloc(size_t size)
{
	return must_fail() ? NULL : track(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : track(__real_calloc(count, size));
}

void *__wrap_realloc(void *old, size_t size)
{
	if (must_fail())
		return NULL;
	untrack(old);
	return track(__real_realloc(old, size));
}

void __wrap_free(void *block)
{
	untrack(block);
	__real_free(block);
}

#define STOCK "mlx5_0/0 mlx5_1/1 mlx5_2/2 mlx5_3/3 mlx5_0/4 cxi0/5"

/* Runs the step once for each allocation that it makes, and once whole. */
static void fail_each_allocation(int (*step)(void), const char *outcome)
{
	long turn = 0;

	do {
		int ret;

		add_sample_machine();
		add_entries("mlx5_0 mlx5_1 mlx5_2 mlx5_3 mlx5_0");
		set_entry_address(add_entry("cxi0"), "5e");

		heap.has_failed = false;
		heap.successes_left = turn++;
		ret = step();
		heap.successes_left = -1;

		assert_int_equal(ret, heap.has_failed ? -FI_ENOMEM : 0);
		assert_string_equal(listed(), ret ? STOCK : outcome);
		assert_silent();
		fixture_reset();
		for (size_t i = 0; i < ARRAY_SIZE(heap.blocks); i++)
			if (heap.blocks[i])
				fail_msg("a leak in turn %ld", turn);
	} while (heap.has_failed);

	/* Otherwise the wrappers were not linked in. */
	assert_true(turn > 1);
}

static int reorder(const char *policy, const char *target)
{
	int ret = decide(policy, target);

	if (!ret)
		info_reorder(&fixture.list, &fixture.ranking);
	return ret;
}

static int reorder_for_gpu(void)
{
	return reorder("auto", "gpu:3");
}

TEST(auto_for_a_gpu)
{
	fail_each_allocation(
		reorder_for_gpu,
		"mlx5_3/3 mlx5_2/2 mlx5_0/0 mlx5_0/4 mlx5_1/1 cxi0/5");
}

static int reorder_for_cpus(void)
{
	machine->local_rank = 2;
	return reorder("auto", "cpu");
}

TEST(auto_for_the_cpus)
{
	fail_each_allocation(
		reorder_for_cpus,
		"mlx5_2/2 mlx5_0/0 mlx5_0/4 mlx5_1/1 mlx5_3/3 cxi0/5");
}

static int reorder_by_map(void)
{
	/* UTF-16, whose conversion allocates too. */
	static const uint16_t text[] = u"\ufeffgpu:1 ib0\ngpu:2 ib1\ngpu:0 ib2";
	const char *path = file_with((struct span){
		(const char *) text, sizeof(text) - sizeof(*text)});
	struct context *context = &fixture.context;
	int ret;

	context->settings.values[SETTING_CONFIG] = (char *) path;
	ret = context_prepare(context, policy_find("manual"));
	context->settings.values[SETTING_CONFIG] = NULL;
	return ret ? ret : reorder("manual", "gpu:0");
}

TEST(reading_and_using_a_map)
{
	fail_each_allocation(
		reorder_by_map,
		"mlx5_2/2 mlx5_0/0 mlx5_1/1 mlx5_3/3 mlx5_0/4 cxi0/5");
}

static int reorder_by_topology_file(void)
{
	const char *path = file_with(
		span_of("<system><cpu numaid='1'><pci busid='ffff:ff:01.0'>"
			"<pci busid='17:00.0'/><pci busid='4c:00.0'/></pci>"
			"<pci busid='3c:00.0'/></cpu></system>"));
	int ret = topology_apply_file(machine, path, warnings);

	assert_int_equal(machine->placed_by_file, !ret);
	return ret ? ret : reorder("auto", "gpu:0");
}

TEST(reading_and_using_a_topology_file)
{
	fail_each_allocation(
		reorder_by_topology_file,
		"mlx5_3/3 mlx5_0/0 mlx5_0/4 mlx5_2/2 mlx5_1/1 cxi0/5");
}

static int take_view(void)
{
	struct node view;
	int ret = info_view_of_node(fixture.list, machine, &view);

	assert_int_equal(view.nic_count == 5, !ret);
	free(view.nics);
	return ret;
}

TEST(a_view_with_foreign_nics)
{
	fail_each_allocation(take_view, STOCK);
}

static int list_units(void)
{
	struct unit_list list = {0};
	size_t added = 0;

	while (added < 5 && units_add(&list, added))
		added++;
	assert_int_equal(list.count, added);
	for (size_t i = 0; i < added; i++)
		assert_int_equal(list.units[i].addr, i);
	free(list.units);
	return added < 5 ? -FI_ENOMEM : 0;
}

TEST(a_list_of_units)
{
	fail_each_allocation(list_units, STOCK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(auto_for_a_gpu),
		CASE(auto_for_the_cpus),
		CASE(reading_and_using_a_map),
		CASE(reading_and_using_a_topology_file),
		CASE(a_view_with_foreign_nics),
		CASE(a_list_of_units),
	};

	return cmocka_run_group_tests_name("out of memory", tests, NULL, NULL);
}
