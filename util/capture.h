/* SPDX-License-Identifier: BSD-2-Clause */
/* A node as a file.  docs/formats.md describes it. */
#ifndef NICAFF_UTIL_CAPTURE_H
#define NICAFF_UTIL_CAPTURE_H

#include "base/file.h"
#include "node/node.h"

#define CAPTURE_FORMAT "nicaff-capture"
#define CAPTURE_VERSION 1

#define CAPTURE_MAX_MIB 4
#define CAPTURE_MAX_GPUS 256
#define CAPTURE_MAX_NICS 1024
#define CAPTURE_MAX_NUMAS 256
#define CAPTURE_MAX_ITEMS 4096 /* in any other list */

struct capture_error {
	char text[320];
};

extern const char *const capture_doubts[NUMBERING_UNREADABLE + 1];

/*
 * Fills an empty node, which the caller frees even on failure.  Returns 0,
 * -FI_ENOMEM, or -FI_EINVAL with the cause in error.  It may change the text.
 */
int capture_parse(struct file_text *text, struct node *node,
		  struct capture_error *error);

#endif
