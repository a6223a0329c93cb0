/* SPDX-License-Identifier: BSD-2-Clause */
/* Gaudi accelerators in the order of their module ids. */
#include "read/gpu/runtimes.h"
#include "read/sysfs.h"

#define SYS_ACCEL "/sys/class/accel"

static int by_module(const void *a, const void *b)
{
	const struct visible_gpu *left = a, *right = b;

	return COMPARE(left->id, right->id);
}

static void add_accel(struct reader *reader, const char *name,
		      struct visible *list)
{
	int module = sysfs_int(reader, SYS_ACCEL "/%s/device/module_id", name);
	struct visible_gpu *gpu;
	pci_addr_t addr;
	char buf[32];

	if (module == UNKNOWN ||
	    !sysfs_may_open(reader, "/dev/accel/%s", name) ||
	    !pci_parse(sysfs_text(reader, buf, sizeof(buf),
				  SYS_ACCEL "/%s/device/pci_addr", name),
		       &addr))
		return;
	gpu = reader_need(reader, visible_add(list, addr));
	if (gpu)
		gpu->id = (unsigned int) module;
}

static void list_gpus(struct reader *reader, struct visible *list)
{
	struct dir_list names = sysfs_list(reader, SYS_ACCEL);

	if (!names.count)
		runtime_list_in_pci_order(reader, GPU_HABANA, list);
	for (size_t i = 0; i < names.count; i++)
		add_accel(reader, names.entries[i]->d_name, list);
	sysfs_list_free(&names);
	if (list->count)
		qsort(list->gpus, list->count, sizeof(*list->gpus), by_module);
}

static void select_gpus(struct reader *reader, struct visible *list)
{
	if (span_of(secure_getenv("HABANA_VISIBLE_MODULES")).len)
		runtime_select(reader, list, "HABANA_VISIBLE_MODULES",
			       REPEAT_IS_SKIPPED);
}

const struct runtime gaudi_runtime = {list_gpus, select_gpus};
