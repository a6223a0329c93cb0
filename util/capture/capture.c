/* SPDX-License-Identifier: BSD-2-Clause */
/* capture: saves the machine for --from. */
#include "common/capture/capture.h"
#include "common/commands.h"
#include "read/pci/health.h"

/* A file that --from would refuse is of no use. */
static bool can_be_read(const char *json)
{
	struct file_text text = {need_memory(strdup(json)), strlen(json)};
	struct machine machine = {0};
	struct process process = {0};
	struct capture_error error;
	int ret = need_resources(
		capture_parse(&text, &machine, &process, &error));

	if (ret)
		warnx("this node is too large to capture: %s",
		      printable(error.text).text);
	free(text.data);
	free(process.gpus);
	machine_free(&machine);
	return !ret;
}

/* A node that has lost its driver must not keep its old capture. */
static void read_node_without_nics(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	struct snapshot_request request = {.parts = PART_NUMBERING |
						    PART_PLACES};
	struct reader reader = {.machine = &snapshot->machine};

	if (!snapshot->machine.parts) {
		need_resources(snapshot_read(snapshot, &request));
		read_health(&reader);
		need_resources(reader.resource_error);
	}
	warnx("there is no RDMA device, so the capture has no NIC");
}

static int run_capture(struct invocation *invocation)
{
	struct snapshot *snapshot = &invocation->snapshot;
	const char *path = invocation->options.operands[0];
	struct target target;
	bool saved;
	char *json;

	need_resources(settings_give(&snapshot->config.settings, SETTING_POLICY,
				     "auto"));
	if (!invocation_read_machine(invocation))
		read_node_without_nics(invocation);
	if (snapshot->config.settings.values[SETTING_DEVICE])
		invocation_find_target(invocation, &target);

	json = capture_text(&snapshot->machine, &snapshot->process,
			    option_value(&invocation->options, "subnets"));
	saved = can_be_read(json) &&
		(strcmp(path, "-") ? output_write(path, json) :
				     fputs(json, stdout) >= 0);
	free(json);
	return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"subnets", NULL, "add the NICs' subnets, for compare's rails"},
	FROM_OPTION,
	{0},
};

const struct command capture_command = {
	.name = "capture",
	.operands = OPERANDS_ONE,
	.operand = "FILE",
	.summary = "save this node as JSON",
	.help = "Saves the node as JSON, for compare, check --expect and "
		"--from.  With - it writes to standard output.",
	.example = "fi_affinity capture \"nodes/$(hostname).json\"",
	.options = options,
	.settings = TAKES_MACHINE | TAKES(DEVICE),
	.run = run_capture,
};
