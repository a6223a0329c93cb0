/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdlib.h>

#include "model/machine.h"
#include "read/launcher.h"
#include "read/tasks.h"

static int tasks_per_node(const char *tasks_variable,
			  const char *nodes_variable)
{
	int tasks = launcher_number(tasks_variable),
	    nodes = launcher_number(nodes_variable);

	if (tasks <= 1 || nodes <= 1)
		return tasks;
	return (tasks - 1) / nodes + 1;
}

static int flux_tasks(void)
{
	return tasks_per_node("FLUX_JOB_SIZE", "FLUX_JOB_NNODES");
}

/* This node's number in a list such as "8(x3),2". */
static int slurm_list_entry(const char *variable)
{
	struct span list = span_of(getenv(variable)), item;
	int node = launcher_number("SLURM_NODEID");
	uint64_t skip = node > 0 ? (uint64_t) node : 0;

	while (span_next(&list, ",", &item)) {
		uint64_t tasks, nodes = 1;

		if (!span_take_number(&item, 10, INT_MAX, &tasks))
			break;
		if (span_skip(&item, "(x"))
			span_take_number(&item, 10, INT_MAX, &nodes);
		if (skip < nodes)
			return (int) tasks;
		skip -= nodes;
	}
	return UNKNOWN;
}

/* "2", or with a type "a100:2". */
static int slurm_gpus_per_task(void)
{
	struct span rest = span_of(getenv("SLURM_GPUS_PER_TASK")), field;
	int count = UNKNOWN;

	while (span_next(&rest, ":", &field))
		span_to_int(field, &count);
	return count;
}

static int slurm_tasks(void)
{
	int tasks = slurm_list_entry("SLURM_STEP_TASKS_PER_NODE");

	/* A batch script runs once, whatever the job asked for. */
	if (tasks == UNKNOWN && !getenv("SLURM_STEP_ID") &&
	    span_is(span_of(getenv("ENVIRONMENT")), "BATCH"))
		return 1;
	/* Tasks that were each given several GPUs do not share them. */
	if (slurm_gpus_per_task() > 1)
		return 1;

	if (tasks == UNKNOWN)
		tasks = slurm_list_entry("SLURM_TASKS_PER_NODE");
	if (tasks == UNKNOWN)
		tasks = launcher_number("SLURM_NTASKS_PER_NODE");
	if (tasks == UNKNOWN)
		tasks = tasks_per_node("SLURM_NTASKS", "SLURM_NNODES");
	return tasks;
}

static const struct {
	const char *variable;
	int (*count)(void); /* where no one variable says so */
} task_counts[LAUNCHER_COUNT] = {
	[LAUNCHER_TORCHRUN] = {.variable = "LOCAL_WORLD_SIZE"},
	[LAUNCHER_OPEN_MPI] = {.variable = "OMPI_COMM_WORLD_LOCAL_SIZE"},
	[LAUNCHER_MVAPICH] = {.variable = "MV2_COMM_WORLD_LOCAL_SIZE"},
	[LAUNCHER_HYDRA] = {.variable = "MPI_LOCALNRANKS"},
	[LAUNCHER_PALS] = {.variable = "PALS_LOCAL_SIZE"},
	[LAUNCHER_PMI] = {.variable = "PMI_LOCAL_SIZE"},
	[LAUNCHER_FLUX] = {.count = flux_tasks},
	[LAUNCHER_SLURM] = {.count = slurm_tasks},
};

static int count_tasks(void)
{
	for (enum launcher i = 0; i < LAUNCHER_COUNT; i++)
		if (launcher_rank(i) != UNKNOWN)
			return task_counts[i].count ?
				       task_counts[i].count() :
				       launcher_number(task_counts[i].variable);
	return 1;
}

bool task_has_several_gpus(size_t gpu_count)
{
	int tasks = count_tasks();

	return tasks > 0 && (size_t) tasks < gpu_count;
}
