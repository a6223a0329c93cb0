/* SPDX-License-Identifier: BSD-2-Clause */
/* One run of the command: its options, and the machine that they lead to. */
#ifndef NICAFF_UTIL_COMMON_INVOCATION_H
#define NICAFF_UTIL_COMMON_INVOCATION_H

#include "common/fatal.h"
#include "common/options.h"
#include "core/core.h"

struct invocation {
	struct options options;
	const char *capture;	     /* what --from names, or NULL */
	const struct nic_kind *kind; /* a command may set a default */
	struct snapshot snapshot;
	struct logger logger;

	/* A command may set these before it reads the machine. */
	bool minds_filters; /* as the plugin does: FI_VERBS_IFACE and the like
			     */
	bool skips_links;   /* the PCIe links' health takes 500 files to read */
};

/* Reads any capture, and the settings, which a command may then change. */
void invocation_start(struct invocation *invocation);

/*
 * Parses them, reads the machine unless there is a capture, and says what is
 * wrong.  Returns false, without a message, if there is no RDMA device.
 */
bool invocation_read_machine(struct invocation *invocation);

/* The same, but exits with a message if there is no RDMA device. */
void invocation_need_machine(struct invocation *invocation);

/* Finds the target that is set, or says why not. */
bool invocation_find_target(struct invocation *invocation,
			    struct target *target);

/*
 * Makes the plan for that target, and says what is wrong.  Returns whether it
 * has an answer.  The caller frees it either way.
 */
bool invocation_plan(struct invocation *invocation, struct plan *plan);

/* Says the reports, and frees them. */
void invocation_log(struct invocation *invocation, struct reports *reports);

#endif
