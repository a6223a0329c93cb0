/* SPDX-License-Identifier: BSD-2-Clause */
/* How many tasks the launcher runs on this node.  Only the command asks. */
#ifndef NICAFF_READ_TASKS_H
#define NICAFF_READ_TASKS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Whether the launcher leaves this process several of its gpu_count GPUs, so
 * that it may start a worker for each.
 */
bool task_has_several_gpus(size_t gpu_count);

#endif
