/* SPDX-License-Identifier: BSD-2-Clause */
/* NVIDIA's GPUs in CUDA's order. */
#include <string.h>

#include "read/gpu/runtimes.h"
#include "read/sysfs.h"

#define VISIBLE_DEVICES "CUDA_VISIBLE_DEVICES"
#define PROC_GPUS "/proc/driver/nvidia/gpus"

/* The driver's files may leave out GPUs that the process can open. */
struct census {
	size_t openable; /* device nodes that no listed GPU has claimed */
	size_t unlisted;
	char first_model[128];
};

static size_t count_openable(struct reader *reader)
{
	size_t count = 0;

	for (size_t minor = 0; minor < reader->machine->gpu_count; minor++)
		count += sysfs_may_open(reader, "/dev/nvidia%zu", minor);
	return count;
}

/* One that is passed through to a virtual machine is not. */
static bool is_the_drivers(struct reader *reader, const struct gpu *gpu)
{
	char buf[256];
	struct span link =
		sysfs_link(reader, buf, sizeof(buf), SYS_PCI "/%s/driver",
			   pci_text(gpu->addr).text);

	return span_is(sysfs_last_name_in(link), "nvidia");
}

static void compare_model(struct span model, struct census *census,
			  struct visible *list)
{
	if (!model.len || span_is(model, "Unknown"))
		return;
	if (!census->first_model[0])
		span_copy(model, census->first_model,
			  sizeof(census->first_model));
	if (!span_is(model, census->first_model))
		list->numbering = NUMBERING_MIXED_MODELS;
}

static void add_gpu(struct reader *reader, struct gpu *gpu, bool check_device,
		    struct census *census, struct visible *list)
{
	struct visible_gpu *added;
	struct span info, uuid;
	char buf[1024];
	int minor;

	info = sysfs_text(reader, buf, sizeof(buf), PROC_GPUS "/%s/information",
			  pci_text(gpu->addr).text);
	gpu->inaccessible = !info.len && is_the_drivers(reader, gpu);
	census->unlisted += gpu->inaccessible;
	if (!info.len && !gpu->inaccessible)
		return;

	/* The driver prints question marks for what it has not read. */
	uuid = sysfs_field(info, "GPU UUID");
	if (!memchr(uuid.text, '?', uuid.len))
		span_copy(uuid, gpu->uuid, sizeof(gpu->uuid));

	if (check_device && info.len) {
		bool known =
			span_to_int(sysfs_field(info, "Device Minor"), &minor);

		if (known && !sysfs_may_open(reader, "/dev/nvidia%d", minor))
			return;
		census->openable -= census->openable > 0;
	}
	if (span_is(sysfs_field(info, "GPU Excluded"), "Yes") ||
	    span_is(sysfs_field(info, "Blacklisted"), "Yes"))
		return;

	added = reader_need(reader, visible_add(list, gpu->addr));
	if (added)
		memcpy(added->uuid, gpu->uuid, sizeof(added->uuid));
	compare_model(sysfs_field(info, "Model"), census, list);
}

static void drop_unlisted(const struct machine *machine, struct visible *list)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!machine_gpu(machine, list->gpus[i].addr)->inaccessible)
			list->gpus[kept++] = list->gpus[i];
	list->count = kept;
	visible_renumber(list);
}

static void list_gpus(struct reader *reader, struct visible *list)
{
	struct machine *machine = reader->machine;
	struct census census = {.openable = count_openable(reader)};
	bool check_device;

	if (!sysfs_exists(reader, PROC_GPUS)) {
		runtime_list_in_pci_order(reader, GPU_NVIDIA, list);
		return;
	}

	/* Until a CUDA program makes the device nodes, all are to be had. */
	check_device =
		census.openable || sysfs_exists(reader, "/dev/nvidiactl");
	for (size_t i = 0; i < machine->gpu_count; i++)
		if (machine->gpus[i].vendor == GPU_NVIDIA)
			add_gpu(reader, &machine->gpus[i], check_device,
				&census, list);

	/* A privileged container has every device node, but a trimmed list. */
	if (census.openable >= census.unlisted)
		return;
	drop_unlisted(machine, list);
	if (census.openable)
		report_add(reader->reports, REPORT_BAD_SETTING,
			   "give a PCI address as the device",
			   PROC_GPUS " lacks some GPUs that this process can "
				     "open, so CUDA may number them otherwise");
}

static size_t count_entries(struct span list)
{
	struct span entry;
	size_t count = 0;
	int number;

	while (span_next(&list, ",", &entry) &&
	       span_to_int(span_trim(entry), &number))
		count++;
	return count;
}

/*
 * A scheduler may number MIG instances, which the driver's files do not list.
 * A rank past the GPUs that we find then wraps around to any of them.
 */
static void report_unknown_rank(struct reader *reader, size_t gpu_count,
				const struct visible *list)
{
	size_t listed = count_entries(span_of(secure_getenv(VISIBLE_DEVICES)));
	int rank = reader->process->local_rank;

	if (gpu_count > 1 && listed > gpu_count && list->count &&
	    rank >= (int) list->count && rank < (int) listed)
		report_add(reader->reports, REPORT_BAD_SETTING,
			   "for a MIG instance, give its GPU's PCI address as "
			   "the device",
			   VISIBLE_DEVICES
			   " lists %zu GPUs where there are %zu, "
			   "so local rank %d may not get its "
			   "GPU's NIC",
			   listed, gpu_count, rank);
}

static void select_gpus(struct reader *reader, struct visible *list)
{
	size_t gpu_count = list->count;

	if (list->numbering == NUMBERING_MIXED_MODELS &&
	    span_is(span_of(secure_getenv("CUDA_DEVICE_ORDER")), "PCI_BUS_ID"))
		list->numbering = NUMBERING_SURE;
	runtime_select(reader, list, VISIBLE_DEVICES, REPEAT_ENDS_LIST);
	report_unknown_rank(reader, gpu_count, list);
}

const struct runtime cuda_runtime = {list_gpus, select_gpus};
