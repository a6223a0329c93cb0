/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Small kernel files, named by a printf format.  One that is missing,
 * unreadable or nonsense is no error: the fact is just unknown.
 */
#ifndef NICAFF_NODE_SYSFS_H
#define NICAFF_NODE_SYSFS_H

#include <dirent.h>

#include "node/node.h"

#define SYS_PCI "/sys/bus/pci/devices"
#define SYS_RDMA "/sys/class/infiniband"
#define SYS_NET "/sys/class/net"

/* Without "." and "..", in natural order: 2 comes before 10. */
struct dir_list {
	struct dirent **entries;
	size_t count;
};

/* Returns 0 or -FI_ENOMEM.  A missing directory is an empty list. */
int sysfs_list(struct dir_list *list, const char *fmt, ...) PRINTF_LIKE(2, 3);
void sysfs_list_free(struct dir_list *list);

/* The file's text in buf, less its final newline; empty if unknown. */
struct span sysfs_text(char *buf, size_t size, const char *fmt, ...)
	PRINTF_LIKE(3, 4);

/* A decimal, or a hexadecimal after "0x", up to INT_MAX; else UNKNOWN. */
int sysfs_int(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* The value on the line that starts with key and a colon or blank. */
struct span sysfs_field(struct span text, const char *key);

bool sysfs_exists(const char *fmt, ...) PRINTF_LIKE(1, 2);

/*
 * Whether this process could open a device node.  The kernel applies the
 * device cgroup to access() too, and unlike open() that wakes no GPU.
 */
bool sysfs_may_open(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* The PCI function at or nearest above what a link leads to, or PCI_NONE. */
pci_addr_t sysfs_pci_ancestor(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* which is "current", "max", or for the port above "../max". */
struct pcie_link sysfs_pcie_link(pci_addr_t addr, const char *which);

#endif
