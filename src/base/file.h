/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a file that the user named. */
#ifndef NICAFF_BASE_FILE_H
#define NICAFF_BASE_FILE_H

#include <stddef.h>

struct file_text {
	char *data; /* the caller frees it */
	size_t len;
};

/* Returns 0 or a negative errno: -EFBIG for more than limit_mib MiB. */
int file_read(const char *path, unsigned int limit_mib, struct file_text *text);

struct file_error {
	char text[96];
};

/* Why file_read() failed, in words. */
struct file_error file_error(int err, unsigned int limit_mib);

#endif
