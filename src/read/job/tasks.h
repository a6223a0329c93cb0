/* SPDX-License-Identifier: BSD-2-Clause */
/* How many tasks the launcher runs on this node.  Only the command asks. */
#ifndef NICAFF_READ_JOB_TASKS_H
#define NICAFF_READ_JOB_TASKS_H

#include <stdbool.h>
#include <stddef.h>

/* Slurm gives a batch script a rank, although it is yet to start its tasks. */
bool task_is_batch_script(void);

/* Whether a launcher started this process as one of a job's ranks. */
bool task_is_launched(void);

/*
 * Whether the launcher leaves this process several of its gpu_count GPUs, or
 * with none the whole node, so that it may start workers of its own.
 */
bool task_may_start_workers(size_t gpu_count);

#endif
