/* SPDX-License-Identifier: BSD-2-Clause */
/* How many tasks the launcher runs on this node.  Only the command asks. */
#ifndef NICAFF_READ_JOB_TASKS_H
#define NICAFF_READ_JOB_TASKS_H

#include <stdbool.h>
#include <stddef.h>

/* As read_local_rank(), but it passes over a LOCAL_RANK that is stale. */
int task_local_rank(void);

/* Whether a launcher started this process as one of a job's ranks. */
bool task_is_launched(void);

/*
 * Whether the launcher leaves this process several of its gpu_count GPUs, or
 * with none the whole node, so that it may start workers of its own.
 */
bool task_may_start_workers(size_t gpu_count);

#endif
