/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/common.h"

/* _exit(), so that output which was cut short stays in the buffer. */
static _Noreturn void give_up(void)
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

void *need_malloc(size_t size)
{
	return need_memory(malloc(size));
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
