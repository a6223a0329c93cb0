/* SPDX-License-Identifier: BSD-2-Clause */
/* A map or a topology file that is a pipe, which the job must read after us. */
#ifndef NICAFF_UTIL_COMMON_PINS_PIPES_H
#define NICAFF_UTIL_COMMON_PINS_PIPES_H

#include "config/settings.h"
#include "common/pins/pins.h"

/* Points the settings, and pins, at copies that last as long as the process. */
void pipes_copy(struct settings *settings, struct pins *pins);

/* For a process that ends before the job.  Says so if there is a pipe. */
bool pipes_refuse(const struct settings *settings);

#endif
