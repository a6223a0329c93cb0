/* SPDX-License-Identifier: BSD-2-Clause */
/* Which GPU is number N in this process, and which it may not open. */
#include "read/gpu/runtimes.h"

static const struct runtime *const runtimes[GPU_VENDOR_COUNT] = {
	[GPU_NVIDIA] = &cuda_runtime,
	[GPU_AMD] = &hip_runtime,
	[GPU_HABANA] = &gaudi_runtime,
	[GPU_INTEL] = &level_zero_runtime,
};

void runtime_list_in_pci_order(struct reader *reader, enum gpu_vendor vendor,
			       struct visible *list)
{
	const struct machine *machine = reader->machine;

	list->numbering = NUMBERING_ASSUMED;
	for (size_t i = 0; i < machine->gpu_count; i++)
		if (machine->gpus[i].vendor == vendor)
			reader_need(reader,
				    visible_add(list, machine->gpus[i].addr));
}

void runtime_report_mistake(struct reader *reader, const char *variable,
			    struct span entry)
{
	if (entry.len)
		report_add(reader->reports, REPORT_BAD_SETTING,
			   "list each GPU's number, from 0, as in 4,5,6,7",
			   "%s: \"%.*s\" is no GPU of this process, so it and "
			   "what follows are not counted",
			   variable, SPAN_ARG(entry));
}

void runtime_select(struct reader *reader, struct visible *list,
		    const char *variable, enum repeat_rule rule)
{
	runtime_report_mistake(
		reader, variable,
		visible_select(list, secure_getenv(variable), rule));
}

/* A lone GPU of another make drives the display, not the job. */
static enum gpu_vendor main_vendor(const struct machine *machine)
{
	size_t counts[GPU_VENDOR_COUNT] = {0};
	enum gpu_vendor best = 0;

	for (size_t i = 0; i < machine->gpu_count; i++)
		counts[machine->gpus[i].vendor]++;
	for (enum gpu_vendor vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
		if (counts[vendor] > counts[best])
			best = vendor;
	return best;
}

static void mark_inaccessible(struct machine *machine, enum gpu_vendor vendor,
			      const struct visible *list)
{
	for (size_t i = 0; i < machine->gpu_count; i++)
		machine->gpus[i].inaccessible =
			machine->gpus[i].vendor == vendor;
	for (size_t i = 0; i < list->count; i++) {
		struct gpu *gpu = machine_gpu(machine, list->gpus[i].addr);

		if (gpu)
			gpu->inaccessible = false;
	}
}

void read_numbering(struct reader *reader)
{
	enum gpu_vendor vendor = main_vendor(reader->machine);
	struct process *process = reader->process;
	struct visible list = {0};

	if (!reader->machine->gpu_count)
		return;
	runtimes[vendor]->list(reader, &list);
	mark_inaccessible(reader->machine, vendor, &list);
	runtimes[vendor]->select(reader, &list);

	free(process->gpus);
	reader_need(reader, ARRAY_NEW(process->gpus, list.count));
	for (size_t i = 0; process->gpus && i < list.count; i++)
		process->gpus[process->gpu_count++] = list.gpus[i].addr;
	process->numbering = list.numbering;
	free(list.gpus);
}
