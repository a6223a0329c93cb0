/* SPDX-License-Identifier: BSD-2-Clause */
/* NCCL's settings, which a site may keep in its configuration files. */
#ifndef NICAFF_CONFIG_NCCL_CONF_H
#define NICAFF_CONFIG_NCCL_CONF_H

#include "base/file.h"

/* As much of a value as NCCL keeps. */
struct nccl_value {
	char text[1024];
};

/*
 * Reads the user's file, for a home folder that may be NULL, and then the
 * site's.  The value is empty if neither has it, and under secure execution.
 * Returns 0 or a resource error.
 */
int nccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value);

#endif
