/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One made-up machine, its settings, its plan and an fi_info list, for the unit
 * tests and the fuzzers.  Nothing here reads the host.  A mistake in a test
 * aborts.
 */
#ifndef NICAFF_TEST_BUILDER_H
#define NICAFF_TEST_BUILDER_H

#include "core/core.h"

struct fixture {
	struct machine machine;
	struct process process;
	struct config config;
	struct reports reports;
	struct machine_view view;
	struct plan plan;
	struct list_order order;
	struct fi_info *list;
	size_t entries_made;
};

extern struct fixture fixture;

/* Short names for the fixture's parts. */
extern struct machine *const machine;
extern struct process *const process;
extern struct reports *const warnings;

/* Frees everything, and leaves an empty machine. */
void fixture_reset(void);

/* "3b" is short for 0000:3b:00.0. */
pci_addr_t address(const char *text);

/*
 * A path such as "00/01/02/07" names a host bridge, the bridges below it and
 * the device.  With the device alone, its place in the tree is unknown.  Add
 * the NUMA nodes first.  A result is valid until the next of its kind is added.
 */
void add_numa(int id, int package, const char *cpus);
struct device *add_device(const char *path, int numa);
struct gpu *add_gpu(const char *path, int numa);
struct nic *add_nic(const char *name, const char *path, int numa,
		    unsigned int gbps);
struct nic *add_vf(const char *name, const char *addr, const char *parent);
struct nic *the_nic(const char *name);

/* Gives a NIC an address, as in "10.0.0.1/24". */
void add_address(struct nic *nic, const char *text);

/*
 * Two sockets with two switches each.  Switch N, from 0, has a GPU at
 * (N+1)7:00.0, and mlx5_N with the interface ibN at (N+1)c:00.0.  The GPUs'
 * UUIDs begin GPU-aa11, GPU-aa22, GPU-bb33 and GPU-cc44.
 */
void add_sample_machine(void);

/* The functions below that return int give what the product does. */

/* Sets one more setting, and applies all of them to the machine. */
int configure(enum setting setting, const char *value);

/* Returns -FI_EINVAL if the map is refused whole. */
int load_map(struct span text);

/* Makes the plan.  Returns -FI_ENODATA if the target gets no NIC. */
int decide(const char *policy, const char *target);

/* The same for the plan that libfabric's lists follow. */
int decide_for_list(const char *policy, const char *target);

/* From now on, plans are for the machine as the list has it. */
int take_view(void);

/* Sorts the list by the last plan, and corrects its speeds. */
int sort_list(void);

/* Empty if there is none. */
struct report_line last_warning(void);

/* Appends an entry as verbs makes it; a NULL name gives a wildcard's. */
struct fi_info *add_entry(const char *name);

/* One for each word, with "*" for a wildcard's. */
void add_entries(const char *names);
void set_entry_address(struct fi_info *entry, const char *addr);

/* Replaces a string that an entry owns. */
void set_text(char **field, const char *text);

/* Where the entry stood when it was added, from 0. */
size_t entry_serial(const struct fi_info *entry);

#endif
