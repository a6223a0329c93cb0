/* SPDX-License-Identifier: BSD-2-Clause */
/* Node names, folded as Slurm and ClusterShell do. */
#ifndef NICAFF_UTIL_COMMON_HOSTLIST_H
#define NICAFF_UTIL_COMMON_HOSTLIST_H

#include <stddef.h>

/* As in "n[001-016,018],login", and safe to print.  The caller frees it. */
char *hostlist_fold(const char *const *names, size_t count);

#endif
