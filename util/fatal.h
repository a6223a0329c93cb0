/* SPDX-License-Identifier: BSD-2-Clause */
/* The command, unlike the plugin, simply ends when it is short of something. */
#ifndef NICAFF_UTIL_FATAL_H
#define NICAFF_UTIL_FATAL_H

/* Both exit on a shortage, and else return their argument. */
void *need_memory(void *pointer);
int unless_short(int ret);

#endif
