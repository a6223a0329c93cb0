/* SPDX-License-Identifier: BSD-2-Clause */
/* What the plugin, the library and the command are built on. */
#ifndef NICAFF_CORE_CORE_H
#define NICAFF_CORE_CORE_H

#include "core/cache.h"
#include "core/decision.h"
#include "core/entry.h"
#include "core/reason.h"
#include "core/stderr.h"

#endif
