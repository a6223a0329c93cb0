/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "config/nccl_conf.h"

#define CONF_MAX_MIB 1

/* NCCL takes the first such line, and allows no blank before the "=". */
static bool find_line(struct span text, const char *variable,
		      struct nccl_value *value)
{
	struct span line;

	while (span_next(&text, "\n", &line)) {
		struct span name = span_take_until(&line, "=");

		if (span_skip(&line, "=") && name.len == strlen(variable) &&
		    !memcmp(name.text, variable, name.len)) {
			span_copy(line, value->text, sizeof(value->text));
			return true;
		}
	}
	return false;
}

/* Returns 1 if the file has the variable. */
static int read_conf(const char *path, const char *variable,
		     struct nccl_value *value)
{
	struct file_text text;
	struct stat status;
	int ret;

	/* A pipe is for NCCL to drain. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return 0;
	ret = file_read(path, CONF_MAX_MIB, &text);
	if (ret)
		return is_resource_error(ret) ? ret : 0;
	ret = find_line(file_span(text), variable, value);
	free(text.data);
	return ret;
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
