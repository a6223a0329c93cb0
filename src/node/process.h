/* SPDX-License-Identifier: BSD-2-Clause */
/* This process's place in its job. */
#ifndef NICAFF_NODE_PROCESS_H
#define NICAFF_NODE_PROCESS_H

#include "node/node.h"

/* Fills in the binding, the local rank and the process id. */
void process_read(struct node *node);

/* UNKNOWN without a launcher. */
int process_local_rank(void);

/*
 * Whether the launcher leaves this process several of its gpu_count GPUs, so
 * that it may start a worker for each.
 */
bool process_has_several_gpus(size_t gpu_count);

#endif
