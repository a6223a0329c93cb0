/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A host that closes descriptor 2 gets that number for its next file, and a
 * message must not land in its data.
 */
#ifndef NICAFF_CORE_STDERR_H
#define NICAFF_CORE_STDERR_H

#include <stdbool.h>

/* Whether descriptor 2 is still standard error, as far as anyone can tell. */
bool stderr_is_genuine(void);

/* For a file that is loaded late, after the host may have reopened it. */
void stderr_doubt_past(void);

#endif
