/* SPDX-License-Identifier: BSD-2-Clause */
/* The commands.  Each returns the exit status. */
#ifndef NICAFF_UTIL_COMMANDS_H
#define NICAFF_UTIL_COMMANDS_H

#include "invocation.h"

int run_show(struct invocation *invocation);
int run_explain(struct invocation *invocation);
int run_map(struct invocation *invocation);
int run_env(struct invocation *invocation);
int run_exec(struct invocation *invocation);
int run_check(struct invocation *invocation);
int run_capture(struct invocation *invocation);

#endif
