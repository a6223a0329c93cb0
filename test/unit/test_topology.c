/* SPDX-License-Identifier: BSD-2-Clause */
/* Fitting a topology file to a VM whose PCI tree is flat. */
#include "check.h"
#include "groups.h"
#include "node/topology.h"

#define PCI(bus) "<pci busid='" bus ":00.0'/>"
#define SWITCH(bus, devices) "<pci busid='ffff:" bus ":00.0'>" devices "</pci>"
#define CPU(id, devices) "<cpu numaid='" id "'>" devices "</cpu>"
#define SYSTEM(cpus) "<system>" cpus "</system>"

/* The opposite of PCI order, which gives "a b". */
#define CROSSED                                                                \
	SWITCH("01", PCI("17") PCI("2c")) SWITCH("02", PCI("27") PCI("1c"))

static void add_flat_vm(void)
{
	add_numa(0, 0, "0-3");
	add_numa(1, 1, "4-7");
	add_gpu("00/17", UNKNOWN);
	add_gpu("00/27", UNKNOWN);
	add_nic("a", "00/1c", UNKNOWN, 200);
	add_nic("b", "00/2c", UNKNOWN, 200);
}

static void apply(const char *xml)
{
	assert_int_equal(
		topology_apply_file(machine, file_with(span_of(xml)), warnings),
		0);
}

TEST(the_file_gives_places_and_the_machine_gives_state)
{
	add_flat_vm();
	assert_string_equal(chosen_for_gpus(), "a b");
	apply(SYSTEM(CPU("0", CROSSED)));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_true(machine->placed_by_file);
	nic_named("b")->up = false;
	assert_string_equal(chosen_for_gpus(), "a a");
	assert_silent();
}

TEST(numa_nodes_come_from_the_file_and_packages_from_the_machine)
{
	add_flat_vm();
	apply(SYSTEM(CPU("1", PCI("17") PCI("2c"))
			     CPU("0", PCI("27") PCI("1c"))));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_int_equal(node_place(machine, address("2c"))->package, 1);
	machine->binding = machine->numas[1].cpus;
	assert_string_equal(chosen("auto", "cpu"), "b");
}

TEST(a_nic_is_found_under_function_0_or_its_parent)
{
	add_flat_vm();
	add_nic("b_port2", "00/2c:00.1", UNKNOWN, 200);
	add_vf("b_vf", "2c:01.0", "b");
	apply(SYSTEM(CPU("0", CROSSED)));
	assert_string_equal(ranked("auto", "gpu:0"), "b b_port2 b_vf a");
	assert_silent();
}

TEST(a_file_may_list_a_virtual_function_without_its_parent)
{
	add_nic("pf", "00/1c", UNKNOWN, 200);
	add_vf("vf", "1d", "pf");
	apply(SYSTEM(CPU("1", PCI("1d"))));
	assert_silent();
	assert_int_equal(node_place(machine, address("1d"))->numa, 1);
}

TEST(a_file_may_omit_devices)
{
	add_flat_vm();
	apply(SYSTEM(CPU("0", SWITCH("01", PCI("17") PCI("2c")))));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_silent();
}

TEST(a_lost_device_is_reported_and_the_rest_applies)
{
	add_flat_vm();
	apply(SYSTEM(CPU("0", CROSSED PCI("3c"))));
	assert_warned_once("lists 0000:3c:00.0, which this machine lacks");
	assert_string_equal(chosen_for_gpus(), "b a");
}

TEST(a_lost_disk_is_no_matter)
{
	add_flat_vm();
	apply(SYSTEM(
		CPU("0", CROSSED "<pci busid='3c:00.0' class='0x0108'/>")));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_silent();
}

TEST(a_file_that_cannot_be_used_moves_nothing)
{
	static const char *const files[][2] = {
		{SYSTEM(CPU("0", PCI("57") PCI("5c"))), "for another machine"},
		{SYSTEM(CPU("0", PCI("17") PCI("2c") PCI("57"))),
		 "for another machine"},
		{SYSTEM(""), "for another machine"},
		{"<system>" CPU("0", CROSSED), "truncated"},
		{"", "truncated"},
	};

	add_flat_vm();
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		apply(files[i][0]);
		assert_warned_once(files[i][1]);
		assert_false(machine->placed_by_file);
		assert_string_equal(chosen_for_gpus(), "a b");
	}
}

TEST(a_file_that_cannot_be_read_is_reported)
{
	assert_int_equal(topology_apply_file(machine, "/dev/zero", warnings),
			 0);
	assert_warned_once("size limit of 16 MiB");
	assert_int_equal(topology_apply_file(machine, "/dev/null/x", warnings),
			 0);
	assert_warned_once("/dev/null/x is ignored");
}

int test_topology(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_file_gives_places_and_the_machine_gives_state),
		CASE(numa_nodes_come_from_the_file_and_packages_from_the_machine),
		CASE(a_nic_is_found_under_function_0_or_its_parent),
		CASE(a_file_may_list_a_virtual_function_without_its_parent),
		CASE(a_file_may_omit_devices),
		CASE(a_lost_device_is_reported_and_the_rest_applies),
		CASE(a_lost_disk_is_no_matter),
		CASE(a_file_that_cannot_be_used_moves_nothing),
		CASE(a_file_that_cannot_be_read_is_reported),
	};

	return cmocka_run_group_tests_name("topology", tests, NULL, NULL);
}
