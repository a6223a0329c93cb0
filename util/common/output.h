/* SPDX-License-Identifier: BSD-2-Clause */
/* Writing a file so that a failure leaves the old one whole. */
#ifndef NICAFF_UTIL_COMMON_OUTPUT_H
#define NICAFF_UTIL_COMMON_OUTPUT_H

#include <stdbool.h>

/*
 * Writes a hidden file beside the path, and renames it.  A symbolic link and
 * the old file's mode stay.  What cannot be replaced is written in place: a
 * device, a pipe, /dev/fd/N, a mount point, a file in a folder that is not
 * ours. Returns 0 or a negative errno, and prints nothing.
 */
int output_write(const char *path, const char *text);

/* Whether that can be expected to work later; if not, errno says why. */
bool output_is_possible(const char *path);

#endif
