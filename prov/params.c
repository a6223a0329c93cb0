/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <sys/auxv.h>

#include "params.h"

void param_define(const struct fi_provider *provider, enum setting setting)
{
	/* As strings, since libfabric would read a mistyped number as 0. */
	fi_param_define(provider, setting_names[setting].param, FI_PARAM_STRING,
			"%s", setting_names[setting].help);
}

const char *param_get(struct fi_provider *provider, enum setting setting)
{
	char *value;

	/* libfabric would trust the caller of a set-user-ID program. */
	if (getauxval(AT_SECURE) ||
	    fi_param_get_str(provider, setting_names[setting].param, &value))
		return NULL;
	return value;
}

const char *param_provider_path(void)
{
	char *value;

	return fi_param_get_str(NULL, "provider_path", &value) ? NULL : value;
}

bool param_path_is_one_directory(void)
{
	char version[64] = "";

	fi_tostr_r(version, sizeof(version), "", FI_TYPE_VERSION);
	return strstr(version, "impi");
}
