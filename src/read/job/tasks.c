/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdlib.h>

#include "model/machine.h"
#include "read/job/launcher.h"
#include "read/job/tasks.h"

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

/* "2", or with a type "a100:2".  A direct srun has only "gpu:per_task:2". */
static int slurm_gpus_per_task(void)
{
	struct span rest = span_of(getenv("SLURMD_TRES_BIND")), field;
	bool of_gpus = false;
	int count = UNKNOWN;

	while (span_next(&rest, ":,+/", &field)) {
		of_gpus |= span_is(field, "gpu");
		if (of_gpus && span_is(field, "per_task") &&
		    span_next(&rest, ":,+", &field) &&
		    span_to_int(field, &count))
			return count;
	}
	rest = span_of(getenv("SLURM_GPUS_PER_TASK"));
	while (span_next(&rest, ":", &field))
		span_to_int(field, &count);
	return count;
}

static bool is_outside_steps(void)
{
	return !getenv("SLURM_STEP_TASKS_PER_NODE") &&
	       !getenv("SLURM_STEP_ID") &&
	       span_is(span_of(getenv("ENVIRONMENT")), "BATCH");
}

static int slurm_tasks(void)
{
	int tasks = slurm_list_entry("SLURM_STEP_TASKS_PER_NODE");

	/* A batch script runs once, whatever the job asked for. */
	if (is_outside_steps())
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

static int count_tasks(enum launcher launcher)
{
	return task_counts[launcher].count ?
		       task_counts[launcher].count() :
		       launcher_number(task_counts[launcher].variable);
}

static enum launcher next_launcher(enum launcher from)
{
	while (from < LAUNCHER_COUNT && launcher_rank(from) == UNKNOWN)
		from++;
	return from;
}

/*
 * A LOCAL_RANK without torchrun's count is from a container's hook or left over
 * from an outer job, unless it tells the workers of a lone task apart.
 */
static enum launcher find_launcher(void)
{
	enum launcher inner = next_launcher(0);
	enum launcher outer = next_launcher(LAUNCHER_TORCHRUN + 1);
	bool is_lone_task;

	if (inner != LAUNCHER_TORCHRUN || outer == LAUNCHER_COUNT ||
	    count_tasks(inner) != UNKNOWN)
		return inner;
	is_lone_task = !launcher_rank(outer) && count_tasks(outer) <= 1;
	return is_lone_task && launcher_rank(inner) ? inner : outer;
}

int task_local_rank(void)
{
	enum launcher launcher = find_launcher();

	return launcher == LAUNCHER_COUNT ? UNKNOWN : launcher_rank(launcher);
}

bool task_is_launched(void)
{
	enum launcher launcher = next_launcher(0);

	/* Slurm gives a batch script a rank too. */
	return launcher != LAUNCHER_COUNT &&
	       !(launcher == LAUNCHER_SLURM && is_outside_steps());
}

bool task_may_start_workers(size_t gpu_count)
{
	enum launcher launcher = find_launcher();
	int tasks = launcher == LAUNCHER_COUNT ? 1 : count_tasks(launcher);

	/* Its workers take a GPU each, however many are left over. */
	if (launcher == LAUNCHER_TORCHRUN && tasks > 1)
		return false;
	return gpu_count ? tasks > 0 && (size_t) tasks < gpu_count : tasks == 1;
}
