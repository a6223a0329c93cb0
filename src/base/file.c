/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static int read_all(int fd, size_t limit, struct file_text *text)
{
	size_t size = 0;

	while (text->len <= limit) {
		ssize_t got;

		if (text->len == size) {
			char *data;

			size = size ? 2 * size : 4096;
			data = realloc(text->data, size);
			if (!data)
				return -ENOMEM;
			text->data = data;
		}
		got = read(fd, text->data + text->len, size - text->len);
		if (!got)
			return 0;
		if (got > 0)
			text->len += (size_t) got;
		else if (errno != EINTR)
			return -errno;
	}
	return -EFBIG;
}

int file_read(const char *path, unsigned int limit_mib, struct file_text *text)
{
	/* Without O_NONBLOCK, a pipe that has no writer would hang the job. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	int ret;

	*text = (struct file_text){0};
	if (fd < 0)
		return -errno;
	ret = fcntl(fd, F_SETFL, 0) ?
		      -errno :
		      read_all(fd, (size_t) limit_mib << 20, text);
	close(fd);
	if (ret) {
		free(text->data);
		*text = (struct file_text){0};
	}
	return ret;
}

struct file_error file_error(int err, unsigned int limit_mib)
{
	struct file_error out;
	char buf[sizeof(out.text)];

	if (err == -EFBIG)
		snprintf(out.text, sizeof(out.text),
			 "it is larger than the size limit of %u MiB",
			 limit_mib);
	else
		snprintf(out.text, sizeof(out.text), "%s",
			 strerror_r(-err, buf, sizeof(buf)));
	return out;
}
