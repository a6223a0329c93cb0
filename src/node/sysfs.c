/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fi_errno.h>

#include "node/sysfs.h"

/* Paths go through class links, so they stay far shorter than this. */
#define SYSFS_PATH_SIZE 1024

#define FORMAT_PATH(path, fmt)                                                 \
	do {                                                                   \
		va_list args;                                                  \
		va_start(args, fmt);                                           \
		vsnprintf(path, sizeof(path), fmt, args);                      \
		va_end(args);                                                  \
	} while (0)

static int is_not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

int sysfs_list(struct dir_list *list, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	int count;

	FORMAT_PATH(path, fmt);
	count = scandir(path, &list->entries, is_not_dots, versionsort);
	if (count < 0) {
		*list = (struct dir_list){0};
		return errno == ENOMEM ? -FI_ENOMEM : 0;
	}
	list->count = (size_t) count;
	return 0;
}

void sysfs_list_free(struct dir_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->entries[i]);
	free(list->entries);
}

struct span sysfs_text(char *buf, size_t size, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	ssize_t len = 0;
	int fd;

	FORMAT_PATH(path, fmt);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		len = TEMP_FAILURE_RETRY(read(fd, buf, size - 1));
		close(fd);
	}
	if (len > 0 && buf[len - 1] == '\n')
		len--;
	buf[len > 0 ? len : 0] = '\0';
	return span_of(buf);
}

int sysfs_int(const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE], buf[32];
	struct span text;
	unsigned int base;
	uint64_t value;

	FORMAT_PATH(path, fmt);
	text = sysfs_text(buf, sizeof(buf), "%s", path);
	base = span_skip(&text, "0x") ? 16 : 10;
	if (!span_take_number(&text, base, INT_MAX, &value) || text.len)
		return UNKNOWN;
	return (int) value;
}

struct span sysfs_field(struct span text, const char *key)
{
	struct span line;

	while (span_next(&text, "\n", &line))
		if (span_skip(&line, key) &&
		    (span_skip(&line, ":") || span_skip(&line, " ")))
			return span_trim(line);
	return span_of(NULL);
}

bool sysfs_exists(const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return !access(path, F_OK);
}

bool sysfs_may_open(const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return !access(path, R_OK | W_OK);
}

static pci_addr_t last_pci_in(struct span path)
{
	pci_addr_t addr = PCI_NONE;
	struct span part;

	while (span_next(&path, "/", &part))
		pci_parse(part, &addr);
	return addr;
}

pci_addr_t sysfs_pci_ancestor(const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE], real[PATH_MAX];
	pci_addr_t nearest;
	ssize_t len;

	FORMAT_PATH(path, fmt);

	/* Most links name the function, which spares realpath()'s long walk. */
	len = readlink(path, real, sizeof(real));
	if (len < 0)
		return PCI_NONE;
	nearest = last_pci_in((struct span){real, (size_t) len});
	return nearest != PCI_NONE ? nearest :
				     last_pci_in(span_of(realpath(path, real)));
}

struct pcie_link sysfs_pcie_link(pci_addr_t addr, const char *which)
{
	struct pcie_link unknown = {0};
	struct pci_text name = pci_text(addr);
	struct span speed;
	char buf[32];
	uint64_t mts;
	int lanes;

	if (addr == PCI_NONE)
		return unknown;
	speed = sysfs_text(buf, sizeof(buf), SYS_PCI "/%s/%s_link_speed",
			   name.text, which);
	lanes = sysfs_int(SYS_PCI "/%s/%s_link_width", name.text, which);

	/* A device that does not answer reads as all ones: 63 or 255 lanes. */
	if (!span_take_thousandths(&speed, &mts) || !span_skip(&speed, " GT") ||
	    !mts || mts > PCIE_MAX_MTS || lanes < 1 || lanes > PCIE_MAX_LANES)
		return unknown;
	return (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
}
