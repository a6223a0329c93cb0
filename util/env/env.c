/* SPDX-License-Identifier: BSD-2-Clause */
/* env and exec: putting the pins into an environment. */
#include <stdlib.h>
#include <unistd.h>

#include "common/commands.h"
#include "common/job.h"
#include "common/pins/formats.h"
#include "common/pins/pipes.h"
#include "common/pins/stacks.h"

/* The others are pinned only on request, which holds for an inner run too. */
static const char *default_provider(void)
{
	return nic_kind_find(request_of_outer_run().provider)->provider;
}

static struct pin_request read_request_options(const struct options *options)
{
	const char *provider = option_value(options, "provider");
	struct pin_request request = request_of_outer_run();
	bool per_node = option_value(options, "per-node");

	options_exclude(options, "nccl-per-rank", "nccl-per-node");
	options_exclude(options, "nccl-per-rank", "per-node");
	if (option_value(options, "force"))
		request = (struct pin_request){.force = true,
					       .provider = request.provider};
	if (provider)
		request.provider = nic_kind_find(provider)->provider;
	request.per_node |= per_node;
	if (option_value(options, "nccl-per-rank"))
		request.nccl_per_rank = true;
	else if (per_node || option_value(options, "nccl-per-node"))
		request.nccl_per_rank = false;
	return request;
}

static struct pinning start_pinning(struct invocation *invocation)
{
	invocation->logger.write = log_to_stderr;
	if (!invocation->options.settings[SETTING_DEVICE] &&
	    is_from_outer_run(
		    setting_variable(invocation->kind->provider, SETTING_DEVICE)
			    .text))
		need_resources(
			settings_give(&invocation->snapshot.config.settings,
				      SETTING_DEVICE, NULL));
	return (struct pinning){
		.invocation = invocation,
		.request = read_request_options(&invocation->options)};
}

/* What a resource error has cut short stays in the buffer. */
static void succeed_anyway(int status, void *arg)
{
	(void) arg;
	if (status)
		_exit(EXIT_SUCCESS);
}

static int run_env(struct invocation *invocation)
{
	const struct format *format =
		format_named(option_value(&invocation->options, "format"));
	struct pinning pinning = start_pinning(invocation);
	struct pins changes;
	bool pinned;

	if (format->must_succeed)
		on_exit(succeed_anyway, NULL);
	pinned = !pipes_refuse(&invocation->snapshot.config.settings) &&
		 pin_all_stacks(&pinning);
	changes = changes_for(&pinning.pins, pinning.request);
	pinned &= format_print(format, &changes);
	pins_free(&changes);
	pins_free(&pinning.pins);
	return pinned || format->must_succeed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* A job that runs unpinned, and was told why, beats one that fails. */
static void run_anyway(int status, void *program)
{
	if (status == EXIT_FAILURE)
		_exit(job_become(program));
}

static int run_exec(struct invocation *invocation)
{
	struct pinning pinning = start_pinning(invocation);
	struct pins changes;

	on_exit(run_anyway, invocation->options.operands);
	pipes_copy(&invocation->snapshot.config.settings, &pinning.pins);
	pin_all_stacks(&pinning);
	changes = changes_for(&pinning.pins, pinning.request);
	for (size_t i = 0; i < changes.count; i++) {
		const struct pin *pin = &changes.items[i];

		if (pin->value ? setenv(pin->variable, pin->value, 1) :
				 unsetenv(pin->variable))
			need_memory(NULL);
	}
	pins_free(&changes);
	pins_free(&pinning.pins);

	return job_become(invocation->options.operands);
}

/* exec has all but the first. */
static const struct command_option options[] = {
	{"format", "NAME", "sh (the default), slurm or dotenv"},
	{"force", NULL, "replace variables that are set"},
	{"per-node", NULL, "give every stack the NICs of all GPUs"},
	{"nccl-per-rank", NULL, "give NCCL this rank's NICs alone"},
	{"nccl-per-node", NULL, "give NCCL those of all GPUs (the default)"},
	{0},
};

const struct command env_command = {
	.name = "env",
	.help = "this rank's choice for NCCL, UCX and NVSHMEM",
	.options = options,
	.default_provider = default_provider,
	.run = run_env,
};

const struct command exec_command = {
	.name = "exec",
	.operands = OPERANDS_PROGRAM,
	.operand = "-- COMMAND...",
	.help = "run a command with those variables",
	.options = options + 1,
	.default_provider = default_provider,
	.run = run_exec,
};
