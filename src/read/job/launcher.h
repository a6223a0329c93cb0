/* SPDX-License-Identifier: BSD-2-Clause */
/* What the job's launcher says of this process. */
#ifndef NICAFF_READ_JOB_LAUNCHER_H
#define NICAFF_READ_JOB_LAUNCHER_H

#include "model/process.h"

/* Innermost first: children inherit an outer launcher's variables. */
enum launcher {
	LAUNCHER_TORCHRUN,
	LAUNCHER_OPEN_MPI,
	LAUNCHER_MVAPICH,
	LAUNCHER_HYDRA,
	LAUNCHER_PALS,
	LAUNCHER_PMI,
	LAUNCHER_FLUX,
	LAUNCHER_SLURM,
	LAUNCHER_COUNT,
};

/* These give UNKNOWN for what is unset or no number. */
int launcher_number(const char *variable);
int launcher_rank(enum launcher launcher);

/* That of the innermost launcher. */
int read_local_rank(void);

/* By every launcher that gave it a rank. */
bool is_first_rank_of_node(void);

/* Fills in all but the GPUs. */
void read_process(struct process *process);

/* If it, or a parent that forked it, ever had two.  Before glibc 2.32, always.
 */
bool process_may_have_threads(void);

#endif
