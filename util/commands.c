/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/commands.h"

const struct command *const commands[] = {
	&show_command,	  &explain_command,
	&map_command,	  &env_command,
	&exec_command,	  &check_command,
	&capture_command, &compare_command,
	&traffic_command, NULL,
};
