/* SPDX-License-Identifier: BSD-2-Clause */
/* The command, unlike the plugin, gives up when it is short of something. */
#ifndef NICAFF_UTIL_COMMON_FATAL_H
#define NICAFF_UTIL_COMMON_FATAL_H

#include "common/options.h"

/* Ends with status 1, or with that of the command's fall_back(). */
_Noreturn void give_up(void);

/* Names the command, once the line is parsed. */
void give_up_as(const struct options *options);

/* Both say so and give up on a resource error, else return their argument. */
void *need_memory(void *pointer);
int need_resources(int ret);

#endif
