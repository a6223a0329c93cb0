/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/conf.h"
#include "config/nccl_conf.h"

/* Returns 1 if the file at value->path has the variable. */
static int read_file(const char *variable, struct nccl_value *value)
{
	struct conf_line line = {0};
	struct file_text text;
	int ret = conf_read(value->path, &text);
	struct span rest = file_span(text);
	bool found = false;

	/* NCCL takes the first such line, and allows no blank before "=". */
	while (!found && conf_next_line(&rest, &line))
		found = line.has_value && line.name.len == strlen(variable) &&
			!memcmp(line.name.text, variable, line.name.len);
	if (found)
		span_copy(line.value, value->text, sizeof(value->text));
	free(text.data);
	return is_resource_error(ret) ? ret : found;
}

static int read_files(const char *variable, const char *home,
		      struct nccl_value *value, const char *name)
{
	const char *named = secure_getenv("NCCL_CONF_FILE");
	int ret = 0;

	*value = (struct nccl_value){0};
	if (getauxval(AT_SECURE))
		return 0;
	if (named && *named)
		snprintf(value->path, sizeof(value->path), "%s", named);
	else if (home)
		snprintf(value->path, sizeof(value->path), "%s/.%s", home,
			 name);
	if (*value->path)
		ret = read_file(variable, value);
	if (!ret) {
		snprintf(value->path, sizeof(value->path), "/etc/%s", name);
		value->in_system_file = true;
		ret = read_file(variable, value);
	}
	return ret < 0 ? ret : 0;
}

int nccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value)
{
	return read_files(variable, home, value, "nccl.conf");
}

int rccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value)
{
	return read_files(variable, home, value, "rccl.conf");
}
