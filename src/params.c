/* SPDX-License-Identifier: BSD-2-Clause */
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

	if (fi_param_get_str(provider, setting_names[setting].param, &value))
		return NULL;
	return value;
}
