/* SPDX-License-Identifier: BSD-2-Clause */
/* The library's settings, from where the plugin has them. */
#ifndef NICAFF_LIB_LOOKUP_H
#define NICAFF_LIB_LOOKUP_H

#include "core/core.h"

/* A setting_lookup for the cache, whose lock keeps the result valid. */
const char *library_lookup(const char *provider, enum setting setting);

#endif
