/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "node/process.h"

struct launcher {
	const char *rank_variable;
	const char *tasks_variable; /* how many it runs on this node */
	int (*count_tasks)(void);   /* where no one variable says so */
};

static int env_int(const char *name)
{
	int value;

	return span_to_int(span_trim(span_of(getenv(name))), &value) ? value :
								       UNKNOWN;
}

static int tasks_per_node(const char *tasks_variable,
			  const char *nodes_variable)
{
	int tasks = env_int(tasks_variable), nodes = env_int(nodes_variable);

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
	int node = env_int("SLURM_NODEID");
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
		tasks = env_int("SLURM_NTASKS_PER_NODE");
	if (tasks == UNKNOWN)
		tasks = tasks_per_node("SLURM_NTASKS", "SLURM_NNODES");
	return tasks;
}

/* Innermost first: children inherit an outer launcher's variables. */
static const struct launcher launchers[] = {
	{"LOCAL_RANK", "LOCAL_WORLD_SIZE", NULL},
	{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", NULL},
	{"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", NULL},
	{"MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL},
	{"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", NULL},
	{"PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", NULL},
	{"FLUX_TASK_LOCAL_ID", NULL, flux_tasks},
	{"SLURM_LOCALID", NULL, slurm_tasks},
};

static const struct launcher *find_launcher(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (env_int(launchers[i].rank_variable) != UNKNOWN)
			return &launchers[i];
	return NULL;
}

int process_local_rank(void)
{
	const struct launcher *launcher = find_launcher();

	return launcher ? env_int(launcher->rank_variable) : UNKNOWN;
}

bool process_has_several_gpus(size_t gpu_count)
{
	const struct launcher *launcher = find_launcher();
	int tasks = 1;

	if (launcher)
		tasks = launcher->count_tasks ?
				launcher->count_tasks() :
				env_int(launcher->tasks_variable);
	return tasks > 0 && (size_t) tasks < gpu_count;
}

void process_read(struct node *node)
{
	cpu_set_t sets[CPUSET_MAX / CPU_SETSIZE];

	node->local_rank = process_local_rank();
	node->pid = (unsigned int) getpid();

	/* The main thread's, so that every thread gets the same answer. */
	memset(&node->binding, 0, sizeof(node->binding));
	if (sched_getaffinity(getpid(), sizeof(sets), sets))
		return;
	for (unsigned int cpu = 0; cpu < CPUSET_MAX; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(sets), sets))
			cpuset_add(&node->binding, cpu);
}
