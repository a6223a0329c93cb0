/* SPDX-License-Identifier: BSD-2-Clause */
/* The auto policy for a process that has no device, only its CPUs. */
#ifndef NICAFF_POLICY_CPU_H
#define NICAFF_POLICY_CPU_H

#include "policy/spread.h"

void rank_for_cpus(struct ranking *ranking, const struct spread *spread);

#endif
