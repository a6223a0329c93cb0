/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "common/fatal.h"

/* _exit(), so that output which was cut short stays in the buffer. */
void give_up(void)
{
	_exit(EXIT_FAILURE);
}

void *need_memory(void *pointer)
{
	if (pointer)
		return pointer;
	warnx("out of memory");
	give_up();
}

int need_resources(int ret)
{
	if (ret == -ENOMEM)
		need_memory(NULL);
	if (!is_resource_error(ret))
		return ret;
	warnx("cannot read the machine: %s", strerror(-ret));
	give_up();
}
