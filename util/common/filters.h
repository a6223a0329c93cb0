/* SPDX-License-Identifier: BSD-2-Clause */
/* The NICs that a provider's own variables, such as FI_VERBS_IFACE, hide. */
#ifndef NICAFF_UTIL_COMMON_FILTERS_H
#define NICAFF_UTIL_COMMON_FILTERS_H

#include "core/core.h"

/* For a snapshot_request.  It asks libfabric only if such a variable is set. */
void mark_filtered_nics(struct reader *reader, void *unused);

#endif
