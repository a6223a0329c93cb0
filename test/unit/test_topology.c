/* SPDX-License-Identifier: BSD-2-Clause */
/* Fitting a topology file to a VM whose PCI tree is flat. */
#include "check.h"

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
	assert_int_equal(apply_topology(file_with(span_of(xml))), 0);
}

TEST(the_file_gives_places_and_the_machine_gives_state)
{
	add_flat_vm();
	assert_string_equal(chosen_for_gpus(), "a b");
	apply(SYSTEM(CPU("0", CROSSED)));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_true(machine->placed_by_file);
	the_nic("b")->up = false;
	assert_string_equal(chosen_for_gpus(), "a a");
	assert_silent();
}

TEST(numa_nodes_come_from_the_file_and_packages_from_the_machine)
{
	add_flat_vm();
	apply(SYSTEM(CPU("1", PCI("17") PCI("2c"))
			     CPU("0", PCI("27") PCI("1c"))));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_int_equal(machine_place(machine, address("2c"))->package, 1);
	process->binding = machine->numas[1].cpus;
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
	assert_int_equal(machine_place(machine, address("1d"))->numa, 1);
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
	assert_int_equal(apply_topology("/dev/zero"), 0);
	assert_warned_once("size limit of 16 MiB");
	assert_int_equal(apply_topology("/dev/null/x"), 0);
	assert_warned_once("/dev/null/x is ignored");
}

TEST(sibling_switches_with_one_address_stay_apart)
{
	add_flat_vm();
	apply(SYSTEM(CPU("0", SWITCH("01", PCI("17") PCI("2c"))
				      SWITCH("01", PCI("27") PCI("1c")))));
	assert_string_equal(chosen_for_gpus(), "b a");
	assert_reason("a", "shared PCIe switch");
	assert_reason("b", "same NUMA node");
	assert_silent();
}

static int numa_of_nic_in(const char *nodeset)
{
	char xml[128];

	fixture_reset();
	add_flat_vm();
	snprintf(xml, sizeof(xml),
		 "<topology><object nodeset='%s'>"
		 "<object pci_busid='1c:00.0'/></object></topology>",
		 nodeset);
	apply(xml);
	return machine_place(machine, address("1c"))->numa;
}

/* The machine's nodes with CPUs are 0 and 1. */
TEST(of_a_nodeset_the_one_node_with_cpus_counts)
{
	assert_int_equal(numa_of_nic_in("0x0000000a"), 1);
	assert_int_equal(numa_of_nic_in("0x00000001,0x00000001"), 0);
	assert_int_equal(numa_of_nic_in("0x0000000b"), UNKNOWN);
	assert_int_equal(numa_of_nic_in("0x0000000c"), UNKNOWN);
}

TEST(a_cpu_without_a_numaid_leaves_a_device_on_its_node)
{
	add_sample_machine();
	apply(SYSTEM("<cpu>" PCI("47") PCI("4c") "</cpu>"));
	assert_true(machine->placed_by_file);
	assert_int_equal(machine_place(machine, address("4c"))->numa, 1);
}
