/* SPDX-License-Identifier: BSD-2-Clause */
/* What an MPI library in this process has to go by. */
#ifndef NICAFF_READ_JOB_MPI_H
#define NICAFF_READ_JOB_MPI_H

#include <stdbool.h>

/* Whether a loaded file is a part of an MPI library that calls libfabric. */
bool mpi_owns_file(const char *path);

/* Whether its variables name NICs by their place in the list, or want several.
 */
bool mpi_picks_nics(void);

/* Whether the program, rather than MPI or its libraries, has a GPU runtime. */
bool program_has_gpu_runtime(void);

#endif
