/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <sys/stat.h>

#include "common/common.h"

/* A full disk may show only in fsync() or close(). */
static int write_and_close(int fd, const char *text)
{
	int ret = 0;

	if (fd < 0)
		return -errno;
	if (dprintf(fd, "%s", text) < 0 || (fsync(fd) && errno != EINVAL))
		ret = -errno;
	return close(fd) && !ret ? -errno : ret;
}

/* Such a link stands for an open file, which others write to as well. */
static bool is_descriptor(const char *path)
{
	struct span rest = span_of(path);

	return span_skip(&rest, "/dev/std") || span_skip(&rest, "/dev/fd/") ||
	       span_skip(&rest, "/proc/");
}

static int write_in_place(const char *path, const char *text)
{
	int flags = is_descriptor(path) ? O_APPEND : O_CREAT | O_TRUNC;

	return write_and_close(open(path, O_WRONLY | O_CLOEXEC | flags, 0666),
			       text);
}

static int replace(const char *path, const struct stat *old, const char *text)
{
	char hidden[PATH_MAX + sizeof(".nicaff-XXXXXX")];
	int fd, ret;

	snprintf(hidden, sizeof(hidden), "%.*s.nicaff-XXXXXX",
		 (int) (basename(path) - path), path);
	fd = mkostemp(hidden, O_CLOEXEC);
	if (fd < 0)
		return -errno;

	/* Only root can keep another's ownership, and some mounts have none. */
	(void) !fchown(fd, old->st_uid, old->st_gid);
	fchmod(fd, old->st_mode & 0777);
	ret = write_and_close(fd, text);
	if (!ret && rename(hidden, path))
		ret = -errno;
	if (ret)
		unlink(hidden);
	return ret;
}

static int write_safely(const char *path, const char *text)
{
	char target[PATH_MAX];
	struct stat old;
	int ret;

	if (lstat(path, &old)) {
		mode_t mask = umask(0);

		umask(mask);
		old = (struct stat){.st_mode = 0666 & ~mask,
				    .st_uid = (uid_t) -1,
				    .st_gid = (gid_t) -1};
		return errno == ENOENT ? replace(path, &old, text) : -errno;
	}
	if (is_descriptor(path) || !realpath(path, target) ||
	    stat(target, &old) || !S_ISREG(old.st_mode) || access(target, W_OK))
		return write_in_place(path, text);

	ret = replace(target, &old, text);
	if (ret == -EACCES || ret == -EPERM || ret == -EROFS || ret == -EBUSY)
		return write_in_place(path, text);
	return ret;
}

bool output_write(const char *path, const char *text)
{
	int ret = write_safely(path, text);

	if (ret)
		warnx("cannot write %s: %s", printable(path).text,
		      strerror(-ret));
	return !ret;
}

bool output_is_possible(const char *path)
{
	char folder[PATH_MAX];
	struct stat old;

	if (!stat(path, &old)) {
		errno = EISDIR;
		return !S_ISDIR(old.st_mode) && !access(path, W_OK);
	}
	snprintf(folder, sizeof(folder), "%.*s.", (int) (basename(path) - path),
		 path);
	return errno == ENOENT && *path && !access(folder, W_OK);
}
