/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cases.h"

#define DEVICE "$D"
#define MAP_NAME "fi_nic_affinity_test."
#define GOOD_MAP "$D $N\n"

/* The "pci:" keeps libfabric's own policies, from 2.6 on, out of the way. */
#define ABSENT_DEVICE "pci:fffe:ff:1f.7"

const struct test_case test_cases[] = {
	{.name = "default"},
	{.name = "none",
	 .alias = "none_sanity",
	 .variables = {.policy = "none", .device = DEVICE}},
	{.name = "manual",
	 .alias = "manual_sanity",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .map = GOOD_MAP,
	 .effect = MAPPED_NIC_FIRST},
	{.name = "manual-untidy-map",
	 .variables = {.policy = "Manual", .device = DEVICE},
	 .map = "\xef\xbb\xbfGPU,NIC\r\n\r\n\"$D\" -> \"$N\" # ours\r\n",
	 .effect = MAPPED_NIC_FIRST},
	{.name = "auto",
	 .alias = "auto_sanity",
	 .variables = {.policy = "auto", .device = DEVICE},
	 .effect = NEAREST_NIC_FIRST},
	{.name = "auto-cpu",
	 .variables = {.policy = "auto", .device = "cpu"},
	 .effect = NEAREST_NIC_FIRST},
	{.name = "limit",
	 .variables = {.policy = "manual", .device = DEVICE, .limit = "1"},
	 .map = GOOD_MAP,
	 .effect = MAPPED_NIC_ALONE},
	{.name = "speed", .variables = {.speed = "123"}, .speed = 123000000000},
	{.name = "bond-speed", .checks_bonds = true},
	{.name = "unknown-policy",
	 .alias = "invalid_policy",
	 .variables = {.policy = "nearest", .device = DEVICE},
	 .warning = "nearest"},
	{.name = "missing-device",
	 .alias = "manual_no_device",
	 .variables = {.policy = "manual"},
	 .map = GOOD_MAP,
	 .warning = "_AFFINITY_DEVICE"},
	{.name = "garbled-device",
	 .alias = "manual_invalid_device",
	 .variables = {.policy = "manual", .device = "0000:zz"},
	 .map = GOOD_MAP,
	 .warning = "0000:zz"},
	{.name = "auto-missing-device",
	 .alias = "auto_no_device",
	 .variables = {.policy = "auto"},
	 .warning = "_AFFINITY_DEVICE"},
	{.name = "auto-garbled-device",
	 .alias = "auto_invalid_device",
	 .variables = {.policy = "auto", .device = "0000:zz"},
	 .warning = "0000:zz"},
	{.name = "absent-device",
	 .variables = {.policy = "manual", .device = ABSENT_DEVICE},
	 .map = GOOD_MAP,
	 .warning = ABSENT_DEVICE},
	{.name = "unmapped-device",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .map = "# nothing\n",
	 .warning = "no line"},
	{.name = "unknown-nic",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .map = "$D no_such_nic\n",
	 .warning = "no_such_nic"},
	{.name = "bad-map-line",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .map = GOOD_MAP "0000:zz $N\n",
	 .effect = MAPPED_NIC_FIRST,
	 .warning = ":2:"},
	{.name = "garbled-map",
	 .alias = "manual_malformed_config",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .map = "this is no map\n",
	 .warning = MAP_NAME},
	{.name = "unset-map",
	 .variables = {.policy = "manual", .device = DEVICE},
	 .warning = "needs a map"},
	{.name = "missing-map",
	 .alias = "manual_missing_config",
	 .variables = {.policy = "manual",
		       .device = DEVICE,
		       .config = "/proc/self/no-such-map"},
	 .warning = "no-such-map"},
	{.name = "directory-map",
	 .variables = {.policy = "manual", .device = DEVICE, .config = "/"},
	 .warning = "directory"},
	{.name = "endless-map",
	 .variables = {.policy = "manual",
		       .device = DEVICE,
		       .config = "/dev/zero"},
	 .warning = "size limit"},
	{.name = "bad-limit",
	 .variables = {.policy = "manual", .device = DEVICE, .limit = "one"},
	 .map = GOOD_MAP,
	 .effect = MAPPED_NIC_FIRST,
	 .warning = "LIMIT"},
	{.name = "bad-exclude",
	 .variables = {.policy = "manual",
		       .device = DEVICE,
		       .exclude = "no_such_nic"},
	 .map = GOOD_MAP,
	 .effect = MAPPED_NIC_FIRST,
	 .warning = "no_such_nic"},
	{.name = "bad-topology",
	 .variables = {.policy = "auto",
		       .device = DEVICE,
		       .topology = "/dev/null"},
	 .effect = NEAREST_NIC_FIRST,
	 .warning = "/dev/null"},
	{.name = "bad-speed",
	 .variables = {.speed = "fast"},
	 .warning = "fast"},
};

const size_t test_case_count = sizeof(test_cases) / sizeof(test_cases[0]);

static bool write_map(const char *text, const struct machine *machine,
		      char path[PATH_MAX])
{
	const char *directory = getenv("TMPDIR");
	FILE *file;
	int fd;

	snprintf(path, PATH_MAX, "%s/" MAP_NAME "XXXXXX",
		 directory && *directory ? directory : "/tmp");
	fd = mkstemp(path);
	file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file)
		return false;
	for (; *text; text++) {
		if (*text != '$')
			fputc(*text, file);
		else
			fputs(*++text == 'D' ? machine->device : machine->nic,
			      file);
	}
	return !fclose(file);
}

struct result test_case_run(const struct test_case *test,
			    const struct machine *machine,
			    struct observation *seen)
{
	struct variables variables = test->variables;
	struct target target = {0};
	char path[PATH_MAX];
	bool ran;

	*seen = (struct observation){0};
	if (variables.device && !strcmp(variables.device, DEVICE))
		variables.device = machine->device;
	if (test->effect == NEAREST_NIC_FIRST) {
		target_find(&variables, &machine->stock, &target);
		variables.device = target.device;
		variables.local_rank = target.local_rank;
	}
	if (test->map) {
		if (!write_map(test->map, machine, path))
			return (struct result){
				FAILED,
				"cannot write a map file; check TMPDIR"};
		variables.config = path;
	}
	ran = observe(&variables, seen);
	if (test->map)
		unlink(path);
	return ran ? judge(test, machine, &target, seen) :
		     (struct result){FAILED, "the process failed"};
}
