/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Asking libfabric would start it before the program has set its variables, so
 * libfabric.conf is read here, in the etc folder of libfabric's prefix.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/conf.h"
#include "lib/lookup.h"

static char conf_path[PATH_MAX];

/* Not later: dladdr() takes the loader's lock, which a caller may wait under.
 */
__attribute__((constructor)) static void find_conf(void)
{
	struct span prefix;
	Dl_info library;

	if (FI_VERSION_LT(fi_version(), FI_VERSION(2, 0)) ||
	    getauxval(AT_SECURE) ||
	    !dladdr(dlsym(RTLD_DEFAULT, "fi_version"), &library))
		return;

	/* Up to its last folder named as lib or lib64 is. */
	prefix = (struct span){library.dli_fname, 0};
	for (const char *at = prefix.text;
	     (at = strstr(at, "/lib")) && strchr(++at, '/');)
		prefix.len = (size_t) (at - 1 - prefix.text);
	if (span_is(prefix, "/usr"))
		prefix.len = 0;
	snprintf(conf_path, sizeof(conf_path), "%.*s/etc/libfabric.conf",
		 (int) prefix.len, prefix.text);
}

const char *library_lookup(const char *provider, enum setting setting)
{
	static char value[PATH_MAX];
	const char *found = setting_from_environment(provider, setting);
	struct conf_line line = {0};
	struct file_text text;

	if (found || !*conf_path || conf_read(conf_path, &text))
		return found;

	for (struct span rest = file_span(text);
	     !found && conf_next_line(&rest, &line);) {
		if (span_is(span_trim(line.name),
			    setting_variable(provider, setting).text)) {
			span_copy(line.value, value, sizeof(value));
			found = value;
		}
	}
	free(text.data);
	return found;
}
