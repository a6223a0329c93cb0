/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "read/sysfs.h"

/* Paths go through class links, so they stay far shorter than this. */
#define SYSFS_PATH_SIZE 1024
#define SYSFS_MAX_MIB 1

#define FORMAT_PATH(path, fmt)                                                 \
	do {                                                                   \
		va_list args;                                                  \
		va_start(args, fmt);                                           \
		vsnprintf(path, sizeof(path), fmt, args);                      \
		va_end(args);                                                  \
	} while (0)

/* Takes the result of a call that sets errno. */
static bool succeeded(struct reader *reader, ssize_t result)
{
	if (result < 0)
		reader_note(reader, -errno);
	return result >= 0;
}

static int is_not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

struct dir_list sysfs_list(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	struct dirent **entries;
	int count;

	FORMAT_PATH(path, fmt);
	count = scandir(path, &entries, is_not_dots, versionsort);
	if (!succeeded(reader, count))
		return (struct dir_list){0};
	return (struct dir_list){entries, (size_t) count};
}

void sysfs_list_free(struct dir_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->entries[i]);
	free(list->entries);
}

struct span sysfs_text(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	ssize_t len = 0;
	int fd;

	FORMAT_PATH(path, fmt);
	fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
	if (succeeded(reader, fd)) {
		len = TEMP_FAILURE_RETRY(read(fd, buf, size - 1));
		if (!succeeded(reader, len))
			len = 0;
		close(fd);
	}
	if (len > 0 && buf[len - 1] == '\n')
		len--;
	buf[len] = '\0';
	return span_of(buf);
}

struct file_text sysfs_whole(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	struct file_text text;

	FORMAT_PATH(path, fmt);
	reader_note(reader, file_read(path, SYSFS_MAX_MIB, &text));
	return text;
}

int sysfs_int(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE], buf[32];
	struct span text;
	unsigned int base;
	uint64_t value;

	FORMAT_PATH(path, fmt);
	text = sysfs_text(reader, buf, sizeof(buf), "%s", path);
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

bool sysfs_exists(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return succeeded(reader, access(path, F_OK));
}

bool sysfs_may_open(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return succeeded(reader, access(path, R_OK | W_OK));
}

struct span sysfs_link(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE];
	ssize_t len;

	FORMAT_PATH(path, fmt);
	len = readlink(path, buf, size);
	return (struct span){buf, succeeded(reader, len) ? (size_t) len : 0};
}

struct span sysfs_last_name_in(struct span path)
{
	struct span last = path, part;

	while (span_next(&path, "/", &part))
		last = part;
	return last;
}

pci_addr_t sysfs_last_pci_in(struct span path)
{
	pci_addr_t addr = PCI_NONE;
	struct span part;

	while (span_next(&path, "/", &part))
		pci_parse(part, &addr);
	return addr;
}

pci_addr_t sysfs_pci_ancestor(struct reader *reader, const char *fmt, ...)
{
	char path[SYSFS_PATH_SIZE], real[PATH_MAX];
	pci_addr_t nearest;
	struct span link;

	FORMAT_PATH(path, fmt);

	/* Most links name the function, which spares realpath()'s long walk. */
	link = sysfs_link(reader, real, sizeof(real), "%s", path);
	nearest = sysfs_last_pci_in(link);
	if (!link.len || nearest != PCI_NONE)
		return nearest;
	if (!succeeded(reader, realpath(path, real) ? 0 : -1))
		return PCI_NONE;
	return sysfs_last_pci_in(span_of(real));
}

uint32_t sysfs_pci_model(struct reader *reader, pci_addr_t addr)
{
	struct pci_text name = pci_text(addr);
	int vendor = sysfs_int(reader, SYS_PCI "/%s/vendor", name.text);
	int device = sysfs_int(reader, SYS_PCI "/%s/device", name.text);

	if (vendor == UNKNOWN || device == UNKNOWN)
		return 0;
	return PCI_MODEL((uint16_t) vendor, (uint16_t) device);
}

struct pcie_link sysfs_pcie_link(struct reader *reader, pci_addr_t addr,
				 const char *which)
{
	struct pcie_link unknown = {0};
	struct pci_text name = pci_text(addr);
	struct span speed;
	char buf[32];
	uint64_t mts;
	int lanes;

	if (addr == PCI_NONE)
		return unknown;
	speed = sysfs_text(reader, buf, sizeof(buf),
			   SYS_PCI "/%s/%s_link_speed", name.text, which);
	lanes = sysfs_int(reader, SYS_PCI "/%s/%s_link_width", name.text,
			  which);

	/* A device that does not answer reads as all ones: 63 or 255 lanes. */
	if (!span_take_thousandths(&speed, &mts) || !span_skip(&speed, " GT") ||
	    !mts || mts > PCIE_MAX_MTS || lanes < 1 || lanes > PCIE_MAX_LANES)
		return unknown;
	return (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
}
