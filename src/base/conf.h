/* SPDX-License-Identifier: BSD-2-Clause */
/* Files of NAME=value lines, such as nccl.conf and nicaff.conf. */
#ifndef NICAFF_BASE_CONF_H
#define NICAFF_BASE_CONF_H

#include "base/file.h"

#define CONF_MAX_MIB 1

/* As they stand in the file: each program trims by rules of its own. */
struct conf_line {
	unsigned int number;
	struct span name; /* the whole line, if it has no "=" */
	struct span value;
	bool has_value;
};

/* As file_read(), but a pipe gives -ESPIPE: several programs read the file. */
int conf_read(const char *path, struct file_text *text);

/* Takes the next line.  Start with a zeroed one. */
bool conf_next_line(struct span *rest, struct conf_line *line);

#endif
