/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>
#include <sys/stat.h>

#include "core/stderr.h"

/* What descriptor 2 was when we were loaded, or zeroes. */
static struct stat first;

__attribute__((constructor)) static void note_first(void)
{
	fstat(STDERR_FILENO, &first);
}

static bool are_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * The shell's 2>FILE and the host's own open() look alike while the file is
 * empty.  After that, a log was written by the stream or by an earlier process.
 */
void stderr_doubt_past(void)
{
	struct stat parents;
	char path[32];

	if (!S_ISREG(first.st_mode) || fwide(stderr, 0) ||
	    lseek(STDERR_FILENO, 0, SEEK_CUR) <= 0)
		return;
	snprintf(path, sizeof(path), "/proc/%d/fd/2", getppid());
	if (stat(path, &parents) || !are_same(&parents, &first))
		first = (struct stat){0};
}

bool stderr_is_genuine(void)
{
	struct stat now, output;

	/* No inherited descriptor is close-on-exec. */
	if (fileno(stderr) != STDERR_FILENO || fcntl(STDERR_FILENO, F_GETFD) ||
	    fstat(STDERR_FILENO, &now))
		return false;

	/* A host may well send its messages to a pipe or a terminal later. */
	return S_ISFIFO(now.st_mode) || isatty(STDERR_FILENO) ||
	       are_same(&now, &first) ||
	       (!fstat(STDOUT_FILENO, &output) && are_same(&now, &output));
}
