/* SPDX-License-Identifier: BSD-2-Clause */
/* What UCX would do if left alone.  Only the command asks. */
#ifndef NICAFF_READ_JOB_UCX_H
#define NICAFF_READ_JOB_UCX_H

#include "read/job/stack_setting.h"
#include "read/reader.h"

/* From the environment or ucx.conf.  The variable may be a shell pattern. */
struct stack_setting read_ucx_setting(struct reader *reader,
				      const char *variable);

/*
 * Lists the interfaces that UCX's tcp transport would offer, each after a
 * comma, as far as they fit.  Returns false if it cannot tell.
 */
bool read_tcp_interfaces(struct reader *reader, char *list, size_t size);

#endif
