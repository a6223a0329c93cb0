/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a whole file. */
#ifndef NICAFF_BASE_FILE_H
#define NICAFF_BASE_FILE_H

#include "base/span.h"

/* For a path on the stack: a host's thread may have no more than 16 kB. */
#define SHORT_PATH_SIZE 1024

/* How long a pipe may keep a job waiting. */
#define FILE_MAX_SECONDS 5

struct file_text {
	char *data; /* the caller frees it */
	size_t len;
};

/* A file that is read once and kept, since it may be a pipe. */
struct kept_file {
	struct file_text text;
	int error; /* from reading it */
	char path[];
};

struct span file_span(struct file_text text);

/*
 * Returns 0 or a negative errno: -EFBIG for more than limit_mib MiB, and -ETIME
 * after FILE_MAX_SECONDS.
 */
int file_read(const char *path, unsigned int limit_mib, struct file_text *text);

/* The same from an open file, for as long as it takes. */
int file_read_fd(int fd, unsigned int limit_mib, struct file_text *text);

/* Whether a negative errno tells of this process's state, not of the file. */
bool is_resource_error(int err);

struct file_error {
	char text[96];
};

/* Why a read failed, in words. */
struct file_error file_error(int err, unsigned int limit_mib);

#endif
