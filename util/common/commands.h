/* SPDX-License-Identifier: BSD-2-Clause */
/* The commands, one file each. */
#ifndef NICAFF_UTIL_COMMON_COMMANDS_H
#define NICAFF_UTIL_COMMON_COMMANDS_H

#include "common/invocation.h"

#define JSON_OPTION                                                            \
	{                                                                      \
		"json", NULL, "print JSON"                                     \
	}
#define FROM_OPTION                                                            \
	{                                                                      \
		"from", "FILE", "use a capture, or with - standard input"      \
	}

extern const struct command show_command, explain_command, map_command,
	env_command, exec_command, check_command, capture_command,
	compare_command, traffic_command;

/* They end with NULL, and the first is the default. */
extern const struct command *const commands[];

#endif
