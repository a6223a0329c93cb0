/* SPDX-License-Identifier: BSD-2-Clause */
/* How far a NIC is from a device, and from a set of CPUs. */
#include "check.h"

#define GPU_PATH "10/11/12/13/14/15/17"

static void add_two_packages(void)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 0, "4-7");
	add_numa(2, 1, "8-11");
}

static struct distance from_device(pci_addr_t addr, const struct nic *nic)
{
	return distance_between(machine, machine_device(machine, addr),
				device_of_nic(machine, nic));
}

static struct distance from_gpu(const char *gpu_path, int gpu_numa,
				const char *nic_path, int nic_numa)
{
	pci_addr_t gpu;

	fixture_reset();
	add_two_packages();
	gpu = add_gpu(gpu_path, gpu_numa)->addr;
	return from_device(gpu, add_nic("nic", nic_path, nic_numa, 200));
}

static enum distance_kind from_cpus(const char *cpus, const char *nic)
{
	struct cpuset set;

	assert_true(cpuset_parse(span_of(cpus), &set));
	return distance_from_cpus(machine, &set, the_nic(nic)).kind;
}

TEST(each_level_is_farther_than_the_last)
{
	static const struct {
		const char *path;
		int numa;
		enum distance_kind kind;
	} levels[] = {
		{"10/11/12/13/14/16/1c", 0, DISTANCE_SWITCH},
		{"10/11/12/18/1c", 0, DISTANCE_SWITCH},
		{"10/19/1c", 0, DISTANCE_HOST_BRIDGE},
		{"20/21/2c", 0, DISTANCE_NUMA},
		{"30/31/3c", 1, DISTANCE_PACKAGE},
		{"40/41/4c", 2, DISTANCE_SYSTEM},
	};
	struct distance last = {DISTANCE_SWITCH, 0};

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		struct distance next =
			from_gpu(GPU_PATH, 0, levels[i].path, levels[i].numa);

		assert_int_equal(next.kind, levels[i].kind);
		assert_true(distance_compare(last, next) < 0);
		assert_true(distance_compare(next, last) > 0);
		last = next;
	}
}

TEST(only_the_climb_of_the_gpu_counts)
{
	struct distance shallow = from_gpu(GPU_PATH, 0, "10/11/12/18/1c", 0);
	struct distance deep = from_gpu(GPU_PATH, 0, "10/11/12/18/19/1a/1c", 0);

	assert_int_equal(distance_compare(shallow, deep), 0);
}

TEST(bus_numbers_repeat_between_domains)
{
	assert_int_equal(from_gpu("1:00:00.0/1:01:00.0/1:02:00.0", 0,
				  "2:00:00.0/2:01:00.0/2:02:00.0", 2)
				 .kind,
			 DISTANCE_SYSTEM);
}

TEST(one_root_bus_does_not_join_two_sockets)
{
	assert_int_equal(from_gpu("00/17", 0, "00/1c", 2).kind,
			 DISTANCE_SYSTEM);
	assert_int_equal(from_gpu("00/17", UNKNOWN, "00/1c", UNKNOWN).kind,
			 DISTANCE_HOST_BRIDGE);
}

TEST(a_device_outside_the_tree_is_placed_by_its_numa_node)
{
	assert_int_equal(from_gpu(GPU_PATH, 0, "1c", 0).kind, DISTANCE_NUMA);
	assert_int_equal(from_gpu("17", 0, "1c", 1).kind, DISTANCE_PACKAGE);
}

TEST(two_unknowns_are_not_neighbours)
{
	assert_int_equal(from_gpu("17", UNKNOWN, "1c", UNKNOWN).kind,
			 DISTANCE_SYSTEM);
	assert_int_equal(from_gpu("17", 0, "1c", UNKNOWN).kind,
			 DISTANCE_SYSTEM);
	assert_int_equal(from_gpu("17", 0, NULL, UNKNOWN).kind,
			 DISTANCE_SYSTEM);
}

TEST(cpus_are_as_near_as_the_nearest_of_them)
{
	add_two_packages();
	add_nic("nic", "1c", 0, 200);
	assert_int_equal(from_cpus("3", "nic"), DISTANCE_NUMA);
	assert_int_equal(from_cpus("3-4", "nic"), DISTANCE_NUMA);
	assert_int_equal(from_cpus("7-8", "nic"), DISTANCE_PACKAGE);
	assert_int_equal(from_cpus("8", "nic"), DISTANCE_SYSTEM);
}

TEST(an_unbound_process_is_equally_near_to_all)
{
	add_two_packages();
	add_nic("placed", "1c", 0, 200);
	add_nic("unplaced", "2c", UNKNOWN, 200);
	assert_int_equal(from_cpus("0-11", "placed"),
			 from_cpus("0-11", "unplaced"));
}

TEST(places_that_were_not_read_give_no_distance)
{
	add_sample_machine();
	machine->parts &= ~(unsigned int) PART_PLACES;
	assert_int_equal(from_cpus("0", "mlx5_0"), DISTANCE_UNKNOWN);
	assert_int_equal(from_device(address("17"), the_nic("mlx5_0")).kind,
			 DISTANCE_UNKNOWN);
}
