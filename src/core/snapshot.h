/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The settings and the machine as they were read at one time.  The plugin, the
 * library and the command all plan from one of these, so they cannot disagree.
 */
#ifndef NICAFF_CORE_SNAPSHOT_H
#define NICAFF_CORE_SNAPSHOT_H

#include <stdatomic.h>

#include "core/info.h"
#include "read/read.h"

/* Who calls fi_getinfo(). */
enum caller {
	CALLER_OTHER,
	CALLER_MPI, /* it shares out a list that it takes to be every rank's */
	CALLER_COUNT,
};

struct snapshot {
	struct config config;
	struct machine machine;
	struct process process;
	struct reports reports;

	/* The plugin has one target, and so keeps its answers. */
	struct list_order orders[CALLER_COUNT];

	/* For the cache. */
	atomic_size_t users;
	unsigned int epoch;
};

struct snapshot_request {
	const struct nic_kind *kind; /* that the caller asks about, or NULL */
	unsigned int parts;	     /* besides those that the config needs */
	const char *target;	     /* NULL for the config's */
	bool nics_only;	  /* the parts alone, whatever the policy needs */
	bool spare_hwloc; /* take the tree from sysfs, whatever is set */
	const struct snapshot *earlier; /* see struct read_request */
	void (*mark_not_in_provider)(struct reader *reader, void *arg);
	void *arg;
};

/*
 * The kind that is opted in, else the one with the most NICs, else verbs.
 * Returns 0 or a resource error.
 */
int machine_find_kind(setting_lookup *lookup, const struct nic_kind **kind);

/* Reads the machine for a parsed config.  Returns 0 or a resource error. */
int snapshot_read(struct snapshot *snapshot,
		  const struct snapshot_request *request);
void snapshot_free(struct snapshot *snapshot);

/* For the snapshot's machine and policy, and no target. */
struct plan_input snapshot_input(const struct snapshot *snapshot);

/* Fills in machine.rails as for auto.  Returns 0 or a resource error. */
int snapshot_ask_rails(struct snapshot *snapshot);

/* As target_resolve(), with NULL text for the config's target. */
int snapshot_find_target(const struct snapshot *snapshot, const char *text,
			 struct target *target, struct reports *reports);

#endif
