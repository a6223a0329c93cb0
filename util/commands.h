/* SPDX-License-Identifier: BSD-2-Clause */
/* The commands.  Each returns the exit status. */
#ifndef NICAFF_UTIL_COMMANDS_H
#define NICAFF_UTIL_COMMANDS_H

#include "inquiry.h"

int run_show(struct inquiry *inquiry);
int run_explain(struct inquiry *inquiry);
int run_map(struct inquiry *inquiry);
int run_env(struct inquiry *inquiry);
int run_exec(struct inquiry *inquiry);
int run_check(struct inquiry *inquiry);
int run_capture(struct inquiry *inquiry);

#endif
