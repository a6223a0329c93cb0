/* SPDX-License-Identifier: BSD-2-Clause */
/* What show and explain say of a plan: whether the plugin follows it. */
#ifndef NICAFF_UTIL_COMMON_IN_FORCE_H
#define NICAFF_UTIL_COMMON_IN_FORCE_H

#include <jansson.h>

#include "policy/plan.h"

/* The second plan is from plan_make_for_libfabric(). */
void print_in_force(const struct plan *plan, const struct plan *for_libfabric);

/* Adds the same to the object, and returns it. */
json_t *json_add_in_force(json_t *object, const struct plan *plan,
			  const struct plan *for_libfabric);

#endif
