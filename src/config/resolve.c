/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding a target on the machine. */
#include <rdma/fi_errno.h>

#include "config/target.h"

static bool resolve_number(const struct process *process, struct target *target,
			   const char *subject, struct reports *reports)
{
	size_t number = (size_t) target->number, count = process->gpu_count;

	if (process->numbering == NUMBERING_UNREADABLE) {
		report_add(reports, REPORT_BAD_SETTING, "give a PCI address",
			   "%s: only a GPU runtime can tell which GPUs the "
			   "UUIDs in *_VISIBLE_DEVICES mean",
			   subject);

		/* As cpu, the rank still lands on the job's network. */
		return target->kind == TARGET_GPU_RANK;
	}

	if (target->kind == TARGET_GPU_RANK) {
		if (!count)
			return true;
		if (process->local_rank != UNKNOWN)
			number = (size_t) process->local_rank % count;
	}
	if (number >= count) {
		report_add(
			reports, REPORT_BAD_SETTING,
			"count from 0, after *_VISIBLE_DEVICES",
			"%s: the GPU number is out of range, as this process "
			"sees %zu GPU%s",
			subject, count, count == 1 ? "" : "s");
		return false;
	}
	if (process->numbering == NUMBERING_MIXED_MODELS)
		report_add(
			reports, REPORT_BAD_SETTING,
			"set CUDA_DEVICE_ORDER=PCI_BUS_ID",
			"the GPUs are of mixed models, which CUDA may number "
			"otherwise");
	target->addr = process->gpus[number];
	return true;
}

static bool resolve_uuid(const struct machine *machine, struct target *target,
			 const char *subject, struct reports *reports)
{
	size_t matches = 0;

	for (size_t i = 0; i < machine->gpu_count; i++) {
		if (span_is_prefix_of(span_of(target->uuid),
				      machine->gpus[i].uuid)) {
			target->addr = machine->gpus[i].addr;
			matches++;
		}
	}
	if (matches > 1)
		report_add(
			reports, REPORT_BAD_SETTING, "give more of it",
			"%s: the UUID is ambiguous, as several GPUs' begin so",
			subject);
	if (!matches)
		report_add(reports, REPORT_BAD_SETTING, "see nvidia-smi -L",
			   "%s: the NVIDIA driver shows no GPU with this UUID",
			   subject);
	return matches == 1;
}

static bool resolve(const struct machine *machine,
		    const struct process *process, struct target *target,
		    const char *subject, struct reports *reports)
{
	if (target_is_by_number(target))
		return resolve_number(process, target, subject, reports);
	if (target->kind == TARGET_GPU_UUID)
		return resolve_uuid(machine, target, subject, reports);
	if (target->kind == TARGET_CPU || machine_device(machine, target->addr))
		return true;
	report_add(reports, REPORT_BAD_SETTING, "see lspci -D",
		   "%s: this machine has no such PCI device", subject);
	return false;
}

int target_resolve(const struct machine *machine, const struct process *process,
		   struct target *target, const char *subject,
		   struct reports *reports)
{
	if (target->kind != TARGET_INVALID)
		return resolve(machine, process, target, subject, reports) ?
			       0 :
			       -FI_ENODEV;

	report_add(reports, REPORT_BAD_SETTING, "give " TARGET_FORMS,
		   "%s is not a device", subject);
	return -FI_EINVAL;
}
