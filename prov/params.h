/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings as libfabric parameters, which libfabric.conf can set too. */
#ifndef NICAFF_PROV_PARAMS_H
#define NICAFF_PROV_PARAMS_H

#include <rdma/providers/fi_prov.h>

#include "config/settings.h"

/* The provider must outlive libfabric. */
void param_define(const struct fi_provider *provider, enum setting setting);
const char *param_get(struct fi_provider *provider, enum setting setting);

/* FI_PROVIDER_PATH, or NULL. */
const char *param_provider_path(void);

/* Whether libfabric loads its first directory alone, as Intel's does. */
bool param_path_is_one_directory(void);

#endif
