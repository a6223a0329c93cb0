/* SPDX-License-Identifier: BSD-2-Clause */
/* env: printing the pins for a shell, a TaskProlog or a container. */
#include "common/pins/formats.h"
#include "common/pins/pipes.h"
#include "common/pins/request.h"

static int status_of_failure(const struct options *options)
{
	return format_named(option_value(options, "format"))->must_succeed ?
		       EXIT_SUCCESS :
		       EXIT_FAILURE;
}

static int run_env(struct invocation *invocation)
{
	const struct format *format =
		format_named(option_value(&invocation->options, "format"));
	struct pinning pinning = start_pinning(invocation);
	struct pins changes;
	bool pinned;

	pinned = !pipes_refuse(&invocation->snapshot.config.settings) &&
		 pin_all_stacks(&pinning);
	changes = changes_for(&pinning.pins, pinning.request);
	pinned &= format_print(format, &changes);
	pins_free(&changes);
	pins_free(&pinning.pins);
	return pinned ? EXIT_SUCCESS : status_of_failure(&invocation->options);
}

static const struct command_option options[] = {
	{"format", "sh|slurm|dotenv",
	 "for eval (the default), a TaskProlog or --env-file"},
	PIN_OPTIONS,
	{0},
};

const struct command env_command = {
	.name = "env",
	.summary = "print those variables, for a shell or a Slurm TaskProlog",
	.help = "Prints the variables that put NCCL, UCX, NVSHMEM and "
		"libfabric on this rank's NIC.",
	.example = "eval \"$(fi_affinity env --device gpu:0)\"",
	.options = options,
	.settings = TAKES_ALL,
	.default_provider = pins_default_provider,
	.run = run_env,
	.fall_back = status_of_failure,
};
