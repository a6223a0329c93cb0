/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/commands.h"

extern const struct command show_command, explain_command, exec_command,
	env_command, map_command, check_command, traffic_command,
	capture_command, compare_command, reach_command;

/* clang-format off */
const struct command *const commands[] = {
	&show_command,
	&explain_command,
	&exec_command,
	&env_command,
	&map_command,
	&check_command,
	&reach_command,
	&traffic_command,
	&capture_command,
	&compare_command,
	NULL,
};
/* clang-format on */
