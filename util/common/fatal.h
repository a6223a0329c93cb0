/* SPDX-License-Identifier: BSD-2-Clause */
/* The command, unlike the plugin, simply ends when it is short of something. */
#ifndef NICAFF_UTIL_COMMON_FATAL_H
#define NICAFF_UTIL_COMMON_FATAL_H

/* Both exit on a resource error, and else return their argument. */
void *need_memory(void *pointer);
int need_resources(int ret);

#endif
