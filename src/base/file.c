/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

#define NO_DEADLINE INT64_MAX

struct span file_span(struct file_text text)
{
	return (struct span){text.len ? text.data : "", text.len};
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int wait_for_input(int fd, int64_t deadline)
{
	struct pollfd input = {.fd = fd, .events = POLLIN};
	int64_t left = deadline - now_ms();

	if (left <= 0)
		return -ETIME;
	if (poll(&input, 1, deadline == NO_DEADLINE ? -1 : (int) left) < 0 &&
	    errno != EINTR)
		return -errno;
	return 0;
}

static int read_to_end(int fd, size_t limit, int64_t deadline,
		       struct file_text *text)
{
	size_t size = 0;
	int ret = 0;

	while (!ret && text->len <= limit) {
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
		else if (errno == EAGAIN)
			ret = wait_for_input(fd, deadline);
		else if (errno != EINTR)
			ret = -errno;
	}
	return ret ? ret : -EFBIG;
}

static int read_all(int fd, unsigned int limit_mib, int64_t deadline,
		    struct file_text *text)
{
	int ret;

	*text = (struct file_text){0};
	ret = read_to_end(fd, (size_t) limit_mib << 20, deadline, text);
	if (ret) {
		free(text->data);
		*text = (struct file_text){0};
	}
	return ret;
}

int file_read(const char *path, unsigned int limit_mib, struct file_text *text)
{
	/* Without O_NONBLOCK, a pipe that has no writer would hang the job. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	int ret;

	*text = (struct file_text){0};
	if (fd < 0)
		return -errno;
	ret = read_all(fd, limit_mib, now_ms() + FILE_MAX_SECONDS * 1000, text);
	close(fd);
	return ret;
}

int file_read_fd(int fd, unsigned int limit_mib, struct file_text *text)
{
	return read_all(fd, limit_mib, NO_DEADLINE, text);
}

bool is_resource_error(int err)
{
	return err == -ENOMEM || err == -ENOBUFS || err == -EMFILE ||
	       err == -ENFILE;
}

struct file_error file_error(int err, unsigned int limit_mib)
{
	struct file_error out;
	char buf[sizeof(out.text)];

	if (err == -EFBIG)
		snprintf(out.text, sizeof(out.text),
			 "it is larger than the size limit of %u MiB",
			 limit_mib);
	else if (err == -ESPIPE)
		snprintf(out.text, sizeof(out.text), "it is a pipe");
	else if (err == -EILSEQ)
		snprintf(out.text, sizeof(out.text), "it is not text");
	else if (err == -ETIME)
		snprintf(out.text, sizeof(out.text),
			 "its writer did not finish within the limit of %d "
			 "seconds",
			 FILE_MAX_SECONDS);
	else
		snprintf(out.text, sizeof(out.text), "%s",
			 strerror_r(-err, buf, sizeof(buf)));
	return out;
}
