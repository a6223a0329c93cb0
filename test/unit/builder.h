/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One made-up machine, its ranking and an fi_info list, for the unit tests and
 * the fuzzers.  Nothing here reads the host.  A mistake in a test aborts.
 */
#ifndef NICAFF_TEST_BUILDER_H
#define NICAFF_TEST_BUILDER_H

#include "context.h"
#include "info/info.h"

struct fixture {
	struct context context;
	struct ranking ranking;
	struct fi_info *list;
	size_t entries_made;
	size_t warning_count;
	char last_warning[1024];
};

extern struct fixture fixture;
extern struct node *const machine;    /* the context's node */
extern struct report *const warnings; /* and its report */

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
struct nic *nic_named(const char *name);

/*
 * Two sockets with two switches each.  Switch N, from 0, has a GPU at
 * (N+1)7:00.0, and mlx5_N with the interface ibN at (N+1)c:00.0.  The GPUs'
 * UUIDs begin GPU-aa11, GPU-aa22, GPU-bb33 and GPU-cc44.
 */
void add_sample_machine(void);

/* These two return what the product does. */
int load_map(struct span text);
int decide(const char *policy, const char *target);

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
