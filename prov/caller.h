/* SPDX-License-Identifier: BSD-2-Clause */
/* Who called libfabric. */
#ifndef NICAFF_PROV_CALLER_H
#define NICAFF_PROV_CALLER_H

#include "core/core.h"

/* Of this thread's call: the first code on its stack that is not libfabric. */
enum caller caller_find(void);

#endif
