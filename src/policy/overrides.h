/* SPDX-License-Identifier: BSD-2-Clause */
/* Marking the NICs with what the settings say of them. */
#ifndef NICAFF_POLICY_OVERRIDES_H
#define NICAFF_POLICY_OVERRIDES_H

#include "config/overrides.h"
#include "model/machine.h"

void overrides_apply(const struct overrides *overrides,
		     struct machine *machine);

/* Reports each name that means no NIC of either machine; other may be NULL. */
void overrides_check(const struct overrides *overrides,
		     const struct machine *machine, const struct machine *other,
		     struct reports *reports);

#endif
