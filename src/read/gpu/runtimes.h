/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One source for each GPU runtime.  It lists the GPUs that the runtime would
 * show to this process, from the driver's files and the environment alone.
 */
#ifndef NICAFF_READ_GPU_RUNTIMES_H
#define NICAFF_READ_GPU_RUNTIMES_H

#include "read/reader.h"
#include "read/gpu/visible.h"

struct runtime {
	/* Those that the process may open, in the runtime's order. */
	void (*list)(struct reader *reader, struct visible *list);

	/* Applies the runtime's variables to them. */
	void (*select)(struct reader *reader, struct visible *list);
};

extern const struct runtime cuda_runtime, hip_runtime, level_zero_runtime,
	gaudi_runtime;

/* All of a vendor's GPUs, for where its driver's files are absent. */
void runtime_list_in_pci_order(struct reader *reader, enum gpu_vendor vendor,
			       struct visible *list);

/* visible_select() with a variable's value, and a report of its mistake. */
void runtime_select(struct reader *reader, struct visible *list,
		    const char *variable, enum repeat_rule rule);
void runtime_report_mistake(struct reader *reader, const char *variable,
			    struct span entry);

#endif
