/* SPDX-License-Identifier: BSD-2-Clause */
/* This process's place on the machine and in its job, as plain data. */
#ifndef NICAFF_MODEL_PROCESS_H
#define NICAFF_MODEL_PROCESS_H

#include "base/cpuset.h"
#include "base/pci.h"

enum numbering {
	NUMBERING_SURE,
	NUMBERING_MIXED_MODELS, /* CUDA sorts by a speed that we cannot see */
	NUMBERING_UNREADABLE,	/* it takes a runtime to read the variable */
	NUMBERING_ASSUMED, /* PCI order, as the driver's files are absent */
	NUMBERING_COUNT,
};

struct process {
	/* The GPUs as its runtime numbers them; tiles repeat a GPU. */
	pci_addr_t *gpus;
	size_t gpu_count;
	enum numbering numbering;

	struct cpuset binding;
	int local_rank; /* UNKNOWN without a launcher */
	unsigned int pid;

	/* For a list that MPI asks for. */
	int mpi_rank; /* local_rank, but MPI's launcher before LOCAL_RANK */
	bool mpi_picks_nics;  /* its own variables name NICs, or several */
	bool has_gpu_runtime; /* loaded into the process */
};

#endif
