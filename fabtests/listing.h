/* SPDX-License-Identifier: BSD-2-Clause */
/* What fi_getinfo() returns to a fresh process under given settings. */
#ifndef NICAFF_FABTESTS_LISTING_H
#define NICAFF_FABTESTS_LISTING_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAME_SIZE 64
#define MEGABIT 1000000
#define PCI_DEVICES "/sys/bus/pci/devices/*"

/* NULL leaves a variable empty, which also overrules libfabric.conf. */
struct variables {
	const char *policy, *device, *config, *limit, *exclude, *topology,
		*speed;
	int local_rank;
};

/* The plugin prefers the later kind. */
enum address {
	NO_IP_ADDRESS,
	IPV6_ADDRESS,
	IPV4_ADDRESS,
};

struct entry {
	char provider[NAME_SIZE];
	char nic[NAME_SIZE];
	uint64_t digest; /* of all that fi_tostr() shows but the speed */
	uint64_t speed;
	enum address address;
};

struct listing {
	struct entry *entries;
	size_t count;
};

/* What the process had loaded; empty if it had no such file. */
struct loaded_files {
	char libfabric[PATH_MAX], plugin[PATH_MAX];
};

struct observation {
	bool unattached; /* the process ran, but without the plugin */
	struct loaded_files files;
	bool can_rescan;
	struct listing first, second, rescanned;
	size_t warnings;
	char warning[512]; /* the first of them */
};

/* What is tested, in lower case: verbs, unless main() sets another. */
extern char tested_provider[NAME_SIZE];

/* Its variable that ends so, in a buffer that the next call reuses. */
const char *variable_named(const char *ending);

/* Replaces all of nicaff's settings for this process, the site file's too. */
void variables_export(const struct variables *variables);

bool listing_has_nic(const struct listing *listing, const char *nic);

/* The preferred kind among the NIC's, or with NULL among all NICs'. */
enum address listing_address(const struct listing *listing, const char *nic);

/* False if the process failed.  Either way, the caller frees what was seen. */
bool observe(const struct variables *variables, struct observation *seen);
void observation_free(struct observation *seen);

#endif
