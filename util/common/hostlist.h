/* SPDX-License-Identifier: BSD-2-Clause */
/* Node names, folded and expanded as Slurm and ClusterShell do. */
#ifndef NICAFF_UTIL_COMMON_HOSTLIST_H
#define NICAFF_UTIL_COMMON_HOSTLIST_H

#include <jansson.h>

#define HOSTLIST_MAX_NAMES 1000000

/* As in "n[001-016,018],login", and safe to print.  The caller frees it. */
char *hostlist_fold(const char *const *names, size_t count);

/*
 * An array of the names in such a list, which blanks may part too.  On failure
 * it is NULL, and the error says what the list "has" or "names".
 */
json_t *hostlist_expand(const char *list, const char **error);

#endif
