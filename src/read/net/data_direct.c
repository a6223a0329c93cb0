/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which DMA function is which ConnectX's.  Only root could pair them through
 * sysfs, so rdma-core is asked.
 */
#include <errno.h>
#include "read/library.h"
#include "read/sysfs.h"

struct ibv_context;
struct ibv_device;

struct rdma_core {
	struct ibv_device **(*ibv_get_device_list)(int *count);
	void (*ibv_free_device_list)(struct ibv_device **list);
	const char *(*ibv_get_device_name)(struct ibv_device *device);
	struct ibv_context *(*ibv_open_device)(struct ibv_device *device);
	int (*ibv_close_device)(struct ibv_context *context);
	int (*mlx5dv_get_data_direct_sysfs_path)(struct ibv_context *context,
						 char *buf, size_t size);
};

static bool bind_rdma_core(struct rdma_core *core)
{
	static const struct symbol verbs[] = {
		SYMBOL(struct rdma_core, ibv_get_device_list),
		SYMBOL(struct rdma_core, ibv_free_device_list),
		SYMBOL(struct rdma_core, ibv_get_device_name),
		SYMBOL(struct rdma_core, ibv_open_device),
		SYMBOL(struct rdma_core, ibv_close_device),
	};
	static const struct symbol mlx5[] = {
		SYMBOL(struct rdma_core, mlx5dv_get_data_direct_sysfs_path),
	};

	return library_bind("libibverbs.so.1", SYMBOLS_OF_PROCESS_FIRST, verbs,
			    ARRAY_SIZE(verbs), core) &&
	       library_bind("libmlx5.so.1", SYMBOLS_OF_PROCESS_FIRST, mlx5,
			    ARRAY_SIZE(mlx5), core);
}

/* Whether the NIC said that it has a DMA function, or that it has none. */
static bool ask_nic(struct reader *reader, const struct rdma_core *core,
		    struct ibv_device *device, struct nic *nic)
{
	struct ibv_context *context = core->ibv_open_device(device);
	char path[SHORT_PATH_SIZE] = "";
	pci_addr_t addr;
	int err;

	if (!context) {
		reader_note(reader, -errno);
		return false;
	}
	err = core->mlx5dv_get_data_direct_sysfs_path(context, path,
						      sizeof(path) - 1);
	core->ibv_close_device(context);
	reader_note(reader, -err);

	addr = sysfs_last_pci_in(span_of(path));
	if (!err && machine_device(reader->machine, addr))
		nic->data_direct = addr;
	return nic->data_direct != PCI_NONE || err == ENODEV;
}

static bool ask_nics(struct reader *reader, const struct rdma_core *core)
{
	struct ibv_device **list = core->ibv_get_device_list(NULL);
	bool answered = false;

	if (!list) {
		reader_note(reader, -errno);
		return false;
	}
	for (struct ibv_device **device = list; *device; device++) {
		struct nic *nic = machine_nic(
			reader->machine, core->ibv_get_device_name(*device));

		if (nic && !nic->inaccessible &&
		    nic->model >> 16 == PCI_VENDOR_MELLANOX)
			answered |= ask_nic(reader, core, *device, nic);
	}
	core->ibv_free_device_list(list);
	return answered;
}

void read_data_direct(struct reader *reader)
{
	const struct machine *machine = reader->machine;
	struct rdma_core core;
	bool any = false;

	for (size_t i = 0; i < machine->device_count; i++)
		any |= machine->devices[i].is_data_direct;
	if (!any || !machine->gpu_count || !machine_has_usable_nic(machine) ||
	    (bind_rdma_core(&core) && ask_nics(reader, &core)))
		return;

	/* A library that failed to load may have lacked a file descriptor. */
	sysfs_int(reader, SYS_PCI);
	report_add(reader->reports, REPORT_UNKNOWN_LAYOUT,
		   "upgrade rdma-core and the mlx5 driver, or use the manual "
		   "policy",
		   "libmlx5 cannot tell which NIC has which Data Direct path, "
		   "so a GPU may not get its nearest NIC");
}
