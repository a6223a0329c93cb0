/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings that overrule what was read of the NICs. */
#ifndef NICAFF_POLICY_OVERRIDES_H
#define NICAFF_POLICY_OVERRIDES_H

#include "node/node.h"

/* Each takes the setting's text or NULL, and reports what it cannot use. */
void override_excluded(struct node *node, const char *names,
		       struct report *report);
void override_speeds(struct node *node, const char *speeds,
		     struct report *report);

#endif
