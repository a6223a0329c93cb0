/* SPDX-License-Identifier: BSD-2-Clause */
/* A library that calls libfabric for its host.  The tests choose its name. */
#include <rdma/fabric.h>

__typeof__(fi_getinfo) middleware_getinfo;

/* Compiled without optimisation, it stays on the stack. */
int middleware_getinfo(uint32_t version, const char *node, const char *service,
		       uint64_t flags, const struct fi_info *hints,
		       struct fi_info **info)
{
	return fi_getinfo(version, node, service, flags, hints, info);
}
