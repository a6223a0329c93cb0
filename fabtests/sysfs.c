/* SPDX-License-Identifier: BSD-2-Clause */
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "listing.h"
#include "sysfs.h"

#define SYS_RDMA "/sys/class/infiniband"
#define SYS_NET "/sys/class/net"

typedef bool path_test(const char *path, void *arg);

/* Whether a path that matches the pattern passes the test, if there is one. */
__attribute__((format(printf, 3, 4))) static bool
any_path(path_test *test, void *arg, const char *format, ...)
{
	char pattern[PATH_MAX];
	bool found = false;
	va_list arguments;
	glob_t paths;

	va_start(arguments, format);
	vsnprintf(pattern, sizeof(pattern), format, arguments);
	va_end(arguments);
	if (glob(pattern, GLOB_BRACE, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++)
		found = !test || test(paths.gl_pathv[i], arg);
	globfree(&paths);
	return found;
}

/* Reads a file's first word into a buffer of NAME_SIZE bytes. */
static bool read_word(const char *path, void *word)
{
	FILE *file = fopen(path, "r");
	bool found = file && fscanf(file, "%63s", (char *) word) == 1;

	if (file)
		fclose(file);
	return found;
}

static bool is_tested(const char *provider)
{
	return !strcmp(tested_provider, provider);
}

static bool has_other_name(const char *path, void *name)
{
	return strcmp(strrchr(path, '/') + 1, name) != 0;
}

static bool is_efa_driver(const char *link, void *arg)
{
	char driver[PATH_MAX];

	(void) arg;
	return realpath(link, driver) && !has_other_name(driver, "efa");
}

static bool is_tested_device(const char *device, void *arg)
{
	return any_path(is_efa_driver, arg, "%s/device/driver", device) ==
	       is_tested("efa");
}

bool sysfs_has_nic(void)
{
	return is_tested("cxi") ?
		       any_path(NULL, NULL, "/sys/class/cxi/*") :
		       any_path(is_tested_device, NULL, SYS_RDMA "/*");
}

static bool is_active(const char *state_file, void *arg)
{
	char state[NAME_SIZE];

	(void) arg;
	return read_word(state_file, state) && !strcmp(state, "4:");
}

static bool has_active_port(const char *device, void *arg)
{
	return is_tested_device(device, arg) &&
	       any_path(is_active, arg, "%s/ports/*/state", device);
}

bool sysfs_has_all_ports_down(void)
{
	return !is_tested("cxi") &&
	       !any_path(has_active_port, NULL, SYS_RDMA "/*");
}

static bool may_open(const char *path, void *arg)
{
	(void) arg;
	return !access(path, R_OK | W_OK);
}

const char *sysfs_missing_devices(void)
{
	const char *pattern =
		is_tested("cxi") ? "/dev/cxi*" : "/dev/infiniband/uverbs*";

	return any_path(may_open, NULL, "%s", pattern) ? NULL : pattern;
}

struct bond_search {
	const char *nic;
	char mbps[NAME_SIZE];
};

static bool read_unshared_bond(const char *interface, void *arg)
{
	struct bond_search *search = arg;

	return any_path(NULL, NULL, "%s/bonding", interface) &&
	       !any_path(has_other_name, (void *) search->nic,
			 "%s/lower_*/device/infiniband/*", interface) &&
	       any_path(read_word, search->mbps, "%s/speed", interface);
}

/* A GID names the bond, one of its members, or a VLAN on it. */
static bool read_bond_of_gid(const char *slot, void *search)
{
	char name[NAME_SIZE];

	return read_word(slot, name) &&
	       any_path(read_unshared_bond, search,
			SYS_NET "/%s{,/master,/lower_*}", name);
}

uint64_t sysfs_bond_speed(const char *nic)
{
	struct bond_search search = {.nic = nic};
	long mbps;

	any_path(read_bond_of_gid, &search,
		 SYS_RDMA "/%s/ports/1/gid_attrs/ndevs/*", nic);
	mbps = strtol(search.mbps, NULL, 10);
	return mbps > 0 ? (uint64_t) mbps * MEGABIT : 0;
}
