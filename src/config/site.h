/* SPDX-License-Identifier: BSD-2-Clause */
/* The site file, nicaff.conf: lines of VARIABLE=value. */
#ifndef NICAFF_CONFIG_SITE_H
#define NICAFF_CONFIG_SITE_H

#include "base/file.h"
#include "base/report.h"
#include "config/names.h"

struct site_value {
	struct span text;
	unsigned int line; /* 0 if the file does not set it */
};

/* NULL if NICAFF_CONF is empty. */
const char *site_path(void);

/* Returns as file_read().  The default file need not exist. */
int site_read(const char *path, struct file_text *text);

/* Finds one provider's values, and reports each bad line. */
void site_parse(const struct kept_file *file, const char *provider,
		struct site_value values[SETTING_COUNT],
		struct reports *reports);

#endif
