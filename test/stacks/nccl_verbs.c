/* SPDX-License-Identifier: BSD-2-Clause */
/* What NCCL wants of libibverbs beyond the simulator's stand-in. */
#include <errno.h>
#include <unistd.h>

/* NCCL looks these up by name, and none reads its arguments. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int ibv_get_async_event(void)
{
	for (;;)
		pause();
}

int ibv_fork_init(void)
{
	return 0;
}

void ibv_ack_async_event(void)
{
}

int ibv_query_qp(void)
{
	return EOPNOTSUPP;
}

int ibv_modify_qp(void)
{
	return EOPNOTSUPP;
}

const char *ibv_event_type_str(void)
{
	return "";
}
