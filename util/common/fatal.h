/* SPDX-License-Identifier: BSD-2-Clause */
/* The command, unlike the plugin, gives up when it is short of something. */
#ifndef NICAFF_UTIL_COMMON_FATAL_H
#define NICAFF_UTIL_COMMON_FATAL_H

/* Ends with status 1. */
_Noreturn void give_up(void);

/* Both say so and give up on a resource error, else return their argument. */
void *need_memory(void *pointer);
int need_resources(int ret);

#endif
