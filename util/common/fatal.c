/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "common/fatal.h"

void *need_memory(void *pointer)
{
	if (!pointer)
		errx(EXIT_FAILURE, "out of memory");
	return pointer;
}

int need_resources(int ret)
{
	if (ret == -ENOMEM)
		need_memory(NULL);
	if (is_resource_error(ret))
		errx(EXIT_FAILURE, "cannot read the machine: %s",
		     strerror(-ret));
	return ret;
}
