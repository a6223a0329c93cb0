/* SPDX-License-Identifier: BSD-2-Clause */
/* NCCL's settings, which a site may keep in its configuration files. */
#ifndef NICAFF_CONFIG_NCCL_CONF_H
#define NICAFF_CONFIG_NCCL_CONF_H

#include "base/file.h"

struct nccl_value {
	char text[1024];	    /* as much as NCCL keeps */
	char path[SHORT_PATH_SIZE]; /* of the last file that was read */
	bool in_system_file;
};

/*
 * Reads the user's file, for a home folder that may be NULL, and then the
 * system's.  The value is empty if neither has it, and under secure execution.
 * Returns 0 or a resource error.
 */
int nccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value);

/* The same for AMD's RCCL, which has NCCL's variables but files of its own. */
int rccl_conf_read(const char *variable, const char *home,
		   struct nccl_value *value);

#endif
