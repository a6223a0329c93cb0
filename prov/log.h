/* SPDX-License-Identifier: BSD-2-Clause */
/* The plugin's messages, in libfabric's log where that is on. */
#ifndef NICAFF_PROV_LOG_H
#define NICAFF_PROV_LOG_H

#include <rdma/providers/fi_prov.h>

#include "base/report.h"

bool log_takes_info(const struct fi_provider *provider);
void log_info(const struct fi_provider *provider, const char *line);

/* A logger's function, with the provider as its argument. */
void log_warning(void *provider, const struct report *report);

#endif
