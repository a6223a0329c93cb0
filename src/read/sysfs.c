/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "read/sysfs.h"

#define SYSFS_MAX_MIB 1

/* Most paths are constant, and formatting is dear. */
#define FORMAT_PATH(path, fmt)                                                 \
	do {                                                                   \
		va_list args;                                                  \
		va_start(args, fmt);                                           \
		if (strchr(fmt, '%'))                                          \
			vsnprintf(path, sizeof(path), fmt, args);              \
		else                                                           \
			span_copy(span_of(fmt), path, sizeof(path));           \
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

bool sysfs_enter(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	reader->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return succeeded(reader, reader->folder);
}

void sysfs_leave(struct reader *reader)
{
	if (reader->folder >= 0)
		close(reader->folder);
	reader->folder = -1;
}

static struct dir_list read_list(struct reader *reader, const char *path,
				 bool sorted)
{
	struct dirent **entries;
	int count = scandirat(reader->folder, path, &entries, is_not_dots,
			      sorted ? versionsort : NULL);

	if (!succeeded(reader, count))
		return (struct dir_list){0};
	return (struct dir_list){entries, (size_t) count};
}

struct dir_list sysfs_list(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return read_list(reader, path, true);
}

struct dir_list sysfs_list_unsorted(struct reader *reader, const char *path)
{
	return read_list(reader, path, false);
}

void sysfs_list_free(struct dir_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->entries[i]);
	free(list->entries);
}

static struct span read_text(struct reader *reader, char *buf, size_t size,
			     const char *path)
{
	int fd = TEMP_FAILURE_RETRY(
		openat(reader->folder, path, O_RDONLY | O_CLOEXEC));
	ssize_t len = 0;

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

struct span sysfs_text(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return read_text(reader, buf, size, path);
}

struct file_text sysfs_whole(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];
	struct file_text text;

	FORMAT_PATH(path, fmt);
	reader_note(reader, file_read(path, SYSFS_MAX_MIB, &text));
	return text;
}

int sysfs_int(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE], buf[32];
	struct span text;
	unsigned int base;
	uint64_t value;

	FORMAT_PATH(path, fmt);
	text = read_text(reader, buf, sizeof(buf), path);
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
	char path[SHORT_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return succeeded(reader, faccessat(reader->folder, path, F_OK, 0));
}

bool sysfs_may_open(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];

	FORMAT_PATH(path, fmt);
	return succeeded(reader, access(path, R_OK | W_OK));
}

struct span sysfs_link(struct reader *reader, char *buf, size_t size,
		       const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE];
	ssize_t len;

	FORMAT_PATH(path, fmt);
	len = readlinkat(reader->folder, path, buf, size);
	return (struct span){buf, succeeded(reader, len) ? (size_t) len : 0};
}

static struct span take_last_name(struct span *path)
{
	const char *slash = memrchr(path->text, '/', path->len);
	size_t start = slash ? (size_t) (slash - path->text) + 1 : 0;
	struct span name = {path->text + start, path->len - start};

	path->len = slash ? start - 1 : 0;
	return name;
}

struct span sysfs_last_name_in(struct span path)
{
	struct span name = take_last_name(&path);

	while (!name.len && path.len)
		name = take_last_name(&path);
	return name;
}

pci_addr_t sysfs_last_pci_in(struct span path)
{
	pci_addr_t addr;

	while (path.len)
		if (pci_parse(take_last_name(&path), &addr))
			return addr;
	return PCI_NONE;
}

pci_addr_t sysfs_pci_ancestor(struct reader *reader, const char *fmt, ...)
{
	char path[SHORT_PATH_SIZE], buf[SHORT_PATH_SIZE], *real;
	pci_addr_t nearest;
	struct span link;

	FORMAT_PATH(path, fmt);

	/* Most links name the function, which spares realpath()'s long walk. */
	link = sysfs_link(reader, buf, sizeof(buf), "%s", path);
	nearest = sysfs_last_pci_in(link);
	if (!link.len || nearest != PCI_NONE)
		return nearest;
	real = realpath(path, NULL);
	succeeded(reader, real ? 0 : -1);
	nearest = sysfs_last_pci_in(span_of(real));
	free(real);
	return nearest;
}
