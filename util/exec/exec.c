/* SPDX-License-Identifier: BSD-2-Clause */
/* exec: running a program with the pins in its environment. */
#include "common/job.h"
#include "common/pins/pipes.h"
#include "common/pins/request.h"

static int run_exec(struct invocation *invocation)
{
	struct pinning pinning = start_pinning(invocation);
	struct pins changes;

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

/* A job that runs unpinned, and was told why, beats one that fails. */
static int run_unpinned(const struct options *options)
{
	return job_become(options->operands);
}

static const struct command_option options[] = {
	PIN_OPTIONS,
	{0},
};

const struct command exec_command = {
	.name = "exec",
	.operands = OPERANDS_PROGRAM,
	.operand = "-- COMMAND...",
	.summary =
		"run a rank with NCCL, UCX, NVSHMEM and libfabric on its NIC",
	.help = "Sets the variables that put NCCL, UCX, NVSHMEM and libfabric"
		" on this rank's NIC, and runs the command.  If there is no "
		"choice to be had, it warns and runs the command unpinned.",
	.example = "srun fi_affinity exec -- python train.py",
	.options = options,
	.settings = TAKES_ALL,
	.default_provider = pins_default_provider,
	.run = run_exec,
	.fall_back = run_unpinned,
};
