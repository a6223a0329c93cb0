/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Fails each of our allocations in turn.  The linker sends the calls of our
 * own objects here; those inside libc, expat and libfabric are not touched.
 */
#include "check.h"
#include "read/gpu/visible.h"

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void __real_free(void *block);
char *__real_strndup(const char *text, size_t len);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);
void __wrap_free(void *block);
char *__wrap_strndup(const char *text, size_t len);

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

char *__wrap_strndup(const char *text, size_t len)
{
	return must_fail() ? NULL : track(__real_strndup(text, len));
}

#define STOCK "mlx5_0/0 mlx5_1/1 mlx5_2/2 mlx5_3/3 mlx5_0/4 cxi0/5"

/* Runs the step once for each allocation that it makes, and once whole. */
static void fail_each_allocation(int (*step)(void), const char *outcome,
				 size_t warning_count)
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
		if (!ret)
			assert_int_equal(warnings->count, warning_count);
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
	int ret = decide_for_list(policy, target);

	return ret ? ret : sort_list();
}

static int reorder_for_gpu(void)
{
	return reorder("auto", "gpu:3");
}

TEST(auto_for_a_gpu)
{
	fail_each_allocation(
		reorder_for_gpu,
		"mlx5_3/3 mlx5_2/2 mlx5_1/1 mlx5_0/0 mlx5_0/4 cxi0/5", 0);
}

static int reorder_for_cpus(void)
{
	process->local_rank = 2;
	return reorder("auto", "cpu");
}

TEST(auto_for_the_cpus)
{
	fail_each_allocation(
		reorder_for_cpus,
		"mlx5_2/2 mlx5_3/3 mlx5_0/0 mlx5_0/4 mlx5_1/1 cxi0/5", 0);
}

static int reorder_by_map(void)
{
	/* UTF-16, whose conversion allocates too. */
	static const uint16_t text[] = u"\ufeffgpu:1 ib0\ngpu:2 ib1\ngpu:0 ib2";
	const char *path = file_with((struct span){
		(const char *) text, sizeof(text) - sizeof(*text)});
	int ret = configure(SETTING_CONFIG, path);

	if (!ret)
		ret = configure(SETTING_POLICY, "manual");
	return ret ? ret : reorder("manual", "gpu:0");
}

TEST(reading_and_using_a_map)
{
	fail_each_allocation(
		reorder_by_map,
		"mlx5_2/2 mlx5_0/0 mlx5_0/4 mlx5_1/1 mlx5_3/3 cxi0/5", 0);
}

static int reorder_by_topology_file(void)
{
	const char *path = file_with(
		span_of("<system><cpu numaid='1'><pci busid='ffff:ff:01.0'>"
			"<pci busid='17:00.0'/><pci busid='4c:00.0'/></pci>"
			"<pci busid='3c:00.0'/></cpu></system>"));
	int ret = apply_topology(path);

	assert_int_equal(machine->placed_by_file, !ret);
	return ret ? ret : reorder("auto", "gpu:0");
}

TEST(reading_and_using_a_topology_file)
{
	fail_each_allocation(
		reorder_by_topology_file,
		"mlx5_3/3 mlx5_0/0 mlx5_0/4 mlx5_2/2 mlx5_1/1 cxi0/5", 0);
}

static int reorder_with_overrides(void)
{
	int ret = configure(SETTING_EXCLUDE, "mlx5_3,mlx5_9");

	if (!ret)
		ret = configure(SETTING_NETWORK, "ib1,ib3");
	return ret ? ret : reorder("auto", "gpu:3");
}

TEST(overrides_and_their_warning)
{
	fail_each_allocation(
		reorder_with_overrides,
		"mlx5_1/1 mlx5_2/2 mlx5_0/0 mlx5_0/4 cxi0/5 mlx5_3/3", 1);
}

static int reorder_without_an_address(void)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].address = i < 3 ? ADDRESS_IPV4 : ADDRESS_NONE;
	return reorder("auto", "gpu:3");
}

TEST(a_second_plan_for_libfabric)
{
	fail_each_allocation(
		reorder_without_an_address,
		"mlx5_2/2 mlx5_1/1 mlx5_0/0 mlx5_0/4 cxi0/5 mlx5_3/3", 1);
}

static int view_foreign_nics(void)
{
	int ret = take_view();

	assert_int_equal(fixture.view.machine.nic_count == 5, !ret);
	return ret;
}

TEST(a_view_with_foreign_nics)
{
	fail_each_allocation(view_foreign_nics, STOCK, 0);
}

static int list_visible_gpus(void)
{
	struct visible list = {0};
	size_t added = 0;

	while (added < 5 && visible_add(&list, added))
		added++;
	assert_int_equal(list.count, added);
	for (size_t i = 0; i < added; i++)
		assert_int_equal(list.gpus[i].addr, i);
	free(list.gpus);
	return added < 5 ? -FI_ENOMEM : 0;
}

TEST(a_list_of_visible_gpus)
{
	fail_each_allocation(list_visible_gpus, STOCK, 0);
}
