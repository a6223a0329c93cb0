/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/conf.h"
#include "config/nccl_conf.h"

/* Returns 1 if the file has the variable. */
static int read_conf(const char *path, const char *variable,
		     struct nccl_value *value)
{
	struct conf_line line = {0};
	struct file_text text;
	int ret = conf_read(path, &text);
	struct span rest = file_span(text);
	bool found = false;

	/* NCCL takes the first such line, and allows no blank before the "=".
	 */
	while (!found && conf_next_line(&rest, &line))
		found = line.has_value && line.name.len == strlen(variable) &&
			!memcmp(line.name.text, variable, line.name.len);
	if (found)
		span_copy(line.value, value->text, sizeof(value->text));
	free(text.data);
	return is_resource_error(ret) ? ret : found;
}

int nccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value)
{
	const char *named = secure_getenv("NCCL_CONF_FILE");
	char path[PATH_MAX];
	int ret = 0;

	value->text[0] = '\0';
	if (getauxval(AT_SECURE))
		return 0;
	if (named && *named) {
		ret = read_conf(named, variable, value);
	} else if (home) {
		snprintf(path, sizeof(path), "%s/.nccl.conf", home);
		ret = read_conf(path, variable, value);
	}
	if (!ret)
		ret = read_conf("/etc/nccl.conf", variable, value);
	return ret < 0 ? ret : 0;
}
