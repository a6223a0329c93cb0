/* SPDX-License-Identifier: BSD-2-Clause */
/* A random machine as plain numbers, by which a test can judge the product. */
#ifndef NICAFF_TEST_RANDOM_MACHINE_H
#define NICAFF_TEST_RANDOM_MACHINE_H

#include "builder.h"

#define MAX_GPUS 8
#define MAX_NICS 16

enum nic_state {
	STATE_GOOD,
	STATE_DOWN,
	STATE_EXCLUDED,
	STATE_WITHHELD,
	STATE_COUNT,
};

/*
 * A spot is a leaf of a binary tree.  From the top, its five bits are the
 * package, the NUMA node, the host bridge, the root port and the inner switch.
 */
struct gpu_sketch {
	unsigned int spot;
	bool inaccessible;
	unsigned int map[2]; /* the NICs on its line */
};

struct nic_sketch {
	unsigned int spot;
	unsigned int card, phys_port; /* the first NIC on each */
	unsigned int gbps, model, entries;
	bool ethernet, default_route;
	bool hides_rate; /* as a port without a link does */
	enum nic_state state;
	enum address_kind address;
};

/* The GPUs and the NICs are in PCI order, and some NIC is good. */
struct sketch {
	unsigned int gpu_count, nic_count;
	struct gpu_sketch gpus[MAX_GPUS];
	struct nic_sketch nics[MAX_NICS];

	size_t limit;
	int local_rank;
	unsigned int bound_numa; /* 4 for an unbound process */
	const char *policy;
	char target[16];
};

struct sketch random_sketch(unsigned int seed);
void print_sketch(const struct sketch *sketch);

/* Each call names the NICs, and finds the devices, in another order. */
void build_sketch(const struct sketch *sketch);

/* Adds the map, and a shuffled list with wildcards and NICs not in sysfs. */
void add_sketch_list(const struct sketch *sketch);

unsigned int sketch_index_of(const struct sketch *sketch,
			     const struct nic *nic);

/* How many levels the GPU climbs to reach the NIC. */
unsigned int sketch_distance(const struct sketch *sketch, unsigned int gpu,
			     unsigned int nic);

#endif
