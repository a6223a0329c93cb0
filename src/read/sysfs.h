/* SPDX-License-Identifier: BSD-2-Clause */
/* Small kernel files, named by a printf format. */
#ifndef NICAFF_READ_SYSFS_H
#define NICAFF_READ_SYSFS_H

#include <dirent.h>

#include "base/file.h"
#include "read/reader.h"

#define SYS_PCI "/sys/bus/pci/devices"
#define SYS_RDMA "/sys/class/infiniband"
#define SYS_NET "/sys/class/net"

/*
 * Until sysfs_leave(), relative paths start in this folder, which halves the
 * cost of each file in it.  False if it is absent: then so are its files.
 * Calls do not nest.
 */
bool sysfs_enter(struct reader *reader, const char *fmt, ...) PRINTF_LIKE(2, 3);
void sysfs_leave(struct reader *reader);

/* Without "." and "..", in natural order: 2 comes before 10. */
struct dir_list {
	struct dirent **entries;
	size_t count;
};

/* A missing directory is an empty list. */
struct dir_list sysfs_list(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);
struct dir_list sysfs_list_unsorted(struct reader *reader, const char *path);
void sysfs_list_free(struct dir_list *list);

/* The start of the file in buf, less a final newline; empty if unknown. */
struct span sysfs_text(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...) PRINTF_LIKE(4, 5);

/* All of a file, by its absolute path.  The caller frees it. */
struct file_text sysfs_whole(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

/* A decimal, or a hexadecimal after "0x", up to INT_MAX; else UNKNOWN. */
int sysfs_int(struct reader *reader, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* The value on the line that starts with key and a colon or blank. */
struct span sysfs_field(struct span text, const char *key);

bool sysfs_exists(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

/*
 * Whether this process could open a device node.  The kernel applies the
 * device cgroup to access() too, and unlike open() that wakes no GPU.
 */
bool sysfs_may_open(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

/* What a symbolic link holds, in buf; empty if unknown. */
struct span sysfs_link(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...) PRINTF_LIKE(4, 5);

struct span sysfs_last_name_in(struct span path);

/* The last PCI function in a path, or PCI_NONE. */
pci_addr_t sysfs_last_pci_in(struct span path);

/*
 * The PCI function at or nearest above what a link leads to, or PCI_NONE.  The
 * path is absolute.
 */
pci_addr_t sysfs_pci_ancestor(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

#endif
