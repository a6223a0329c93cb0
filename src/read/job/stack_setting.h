/* SPDX-License-Identifier: BSD-2-Clause */
/* A setting of another communication stack, and where it was made. */
#ifndef NICAFF_READ_JOB_STACK_SETTING_H
#define NICAFF_READ_JOB_STACK_SETTING_H

#include <limits.h>
#include <stdbool.h>

enum stack_origin {
	STACK_UNSET,
	STACK_SYSTEM_FILE,
	STACK_USER_FILE,
	STACK_ENVIRONMENT,
};

struct stack_setting {
	enum stack_origin origin;
	char value[4096];    /* longer than any list that a stack takes */
	char file[PATH_MAX]; /* empty for the environment */
	bool conditional;    /* in a section of ucx.conf for some CPUs only */
};

#endif
