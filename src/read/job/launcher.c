/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#else
#define __libc_single_threaded 0
#endif

#include "model/machine.h"
#include "read/job/launcher.h"
#include "read/job/mpi.h"

static const char *const rank_variables[LAUNCHER_COUNT] = {
	[LAUNCHER_TORCHRUN] = "LOCAL_RANK",
	[LAUNCHER_OPEN_MPI] = "OMPI_COMM_WORLD_LOCAL_RANK",
	[LAUNCHER_MVAPICH] = "MV2_COMM_WORLD_LOCAL_RANK",
	[LAUNCHER_HYDRA] = "MPI_LOCALRANKID",
	[LAUNCHER_PALS] = "PALS_LOCAL_RANKID",
	[LAUNCHER_PMI] = "PMI_LOCAL_RANK",
	[LAUNCHER_FLUX] = "FLUX_TASK_LOCAL_ID",
	[LAUNCHER_SLURM] = "SLURM_LOCALID",
};

int launcher_number(const char *variable)
{
	int value;

	return span_to_int(span_trim(span_of(secure_getenv(variable))),
			   &value) ?
		       value :
		       UNKNOWN;
}

int launcher_rank(enum launcher launcher)
{
	return launcher_number(rank_variables[launcher]);
}

/* By that launcher's variable, or else the first later one that is set. */
static int rank_from(enum launcher first)
{
	int rank = UNKNOWN;

	for (enum launcher i = first; i < LAUNCHER_COUNT && rank == UNKNOWN;
	     i++)
		rank = launcher_rank(i);
	return rank;
}

int read_local_rank(void)
{
	return rank_from(LAUNCHER_TORCHRUN);
}

/* A LOCAL_RANK may be left over from a container's hook or an outer job. */
static int read_mpi_rank(void)
{
	int rank = rank_from(LAUNCHER_OPEN_MPI);

	return rank == UNKNOWN ? launcher_rank(LAUNCHER_TORCHRUN) : rank;
}

bool is_first_rank_of_node(void)
{
	return read_local_rank() <= 0 && read_mpi_rank() <= 0;
}

void read_process(struct process *process)
{
	process->local_rank = read_local_rank();
	process->mpi_rank = read_mpi_rank();
	process->mpi_picks_nics = mpi_picks_nics();
	process->has_gpu_runtime = program_has_gpu_runtime();
	process->pid = (unsigned int) getpid();

	/* The main thread's, so that every thread gets the same answer. */
	if (sched_getaffinity(getpid(), sizeof(process->binding.bits),
			      process->binding.bits))
		process->binding = (struct cpuset){0};
}

bool process_may_have_threads(void)
{
	return !__libc_single_threaded;
}
