/* SPDX-License-Identifier: BSD-2-Clause */
/* Gaudi accelerators in the order of their module ids. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "node/runtimes.h"
#include "node/sysfs.h"

#define SYS_ACCEL "/sys/class/accel"

static int by_module(const void *a, const void *b)
{
	const struct unit *left = a, *right = b;

	return COMPARE(left->id, right->id);
}

static int add_accel(const char *name, struct unit_list *list)
{
	int module = sysfs_int(SYS_ACCEL "/%s/device/module_id", name);
	struct unit *unit;
	pci_addr_t addr;
	char buf[32];

	if (module == UNKNOWN || !sysfs_may_open("/dev/accel/%s", name) ||
	    !pci_parse(sysfs_text(buf, sizeof(buf),
				  SYS_ACCEL "/%s/device/pci_addr", name),
		       &addr))
		return 0;
	unit = units_add(list, addr);
	if (!unit)
		return -FI_ENOMEM;
	unit->id = (unsigned int) module;
	return 0;
}

int gaudi_list_units(struct node *node, struct unit_list *list)
{
	const char *modules = getenv("HABANA_VISIBLE_MODULES");
	struct dir_list names;
	int ret = sysfs_list(&names, SYS_ACCEL);

	if (!ret && !names.count)
		ret = list_units_in_pci_order(node, GPU_HABANA, list);
	for (size_t i = 0; !ret && i < names.count; i++)
		ret = add_accel(names.entries[i]->d_name, list);
	sysfs_list_free(&names);

	if (list->count)
		qsort(list->units, list->count, sizeof(*list->units),
		      by_module);
	if (modules && *modules)
		units_select(list, modules, REPEAT_IS_SKIPPED);
	return ret;
}
