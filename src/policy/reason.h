/* SPDX-License-Identifier: BSD-2-Clause */
/* A ranking's reasons, in words. */
#ifndef NICAFF_POLICY_REASON_H
#define NICAFF_POLICY_REASON_H

#include "policy/ranking.h"

struct reason {
	char text[192];
};

/* Why the NIC at index is there. */
struct reason ranking_reason(const struct ranking *ranking, size_t index);

#endif
