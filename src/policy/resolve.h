/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding a target on the machine. */
#ifndef NICAFF_POLICY_RESOLVE_H
#define NICAFF_POLICY_RESOLVE_H

#include "base/report.h"
#include "config/target.h"
#include "model/process.h"

/*
 * Sets target->addr, or reports that the machine has no such device, with the
 * subject before the cause.
 */
bool target_resolve(const struct machine *machine,
		    const struct process *process, struct target *target,
		    const char *subject, struct reports *reports);

/*
 * Parses and resolves what origin says.  Returns 0 or, after a report,
 * -FI_EINVAL for a garbled target and -FI_ENODEV for an absent one.
 */
int target_find(const struct machine *machine, const struct process *process,
		const char *origin, const char *text, struct target *target,
		struct reports *reports);

#endif
