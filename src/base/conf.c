/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <sys/stat.h>

#include "base/conf.h"

int conf_read(const char *path, struct file_text *text)
{
	struct stat status;

	*text = (struct file_text){0};
	if (stat(path, &status))
		return -errno;
	if (S_ISFIFO(status.st_mode))
		return -ESPIPE;
	/* /dev/null stands for no file, and a terminal must not be read. */
	return S_ISCHR(status.st_mode) ? 0 :
					 file_read(path, CONF_MAX_MIB, text);
}

bool conf_next_line(struct span *rest, struct conf_line *line)
{
	if (!rest->len)
		return false;

	line->number++;
	line->value = span_take_line(rest);
	line->name = span_take_until(&line->value, "=");
	line->has_value = span_skip(&line->value, "=");
	return true;
}
