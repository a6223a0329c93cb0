/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/job.h"
#include "common/text.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

int job_become(char **program)
{
	int error;

	execvp(program[0], program);
	error = errno;
	warnx("cannot run %s: %s", printable(program[0]).text, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
