/* SPDX-License-Identifier: BSD-2-Clause */
/* traffic: what each NIC carried while a job ran. */
#include "base/signals.h"
#include "traffic/traffic.h"

#define MAX_INTERVAL_SECONDS 86400

/* Returns the job's exit status. */
static int measure(char **program, double interval,
		   const struct choices *choices, struct loads *loads)
{
	const struct machine *machine = choices->machine;
	int status = EXIT_SUCCESS;
	struct reading *starts;
	struct count *counts;
	double start, seconds;

	need_memory(ARRAY_NEW(starts, machine->nic_count));
	need_memory(ARRAY_NEW(counts, machine->nic_count));

	/* Reads are slow, so each round is timed from its first. */
	start = seconds_now();
	for (size_t i = 0; i < machine->nic_count; i++)
		starts[i] = counters_read(&machine->nics[i]);
	if (*program)
		status = watch_program(program);
	else
		watch_until(start + interval);
	seconds = seconds_now() - start;
	for (size_t i = 0; i < machine->nic_count; i++)
		counts[i] = counters_since(&machine->nics[i], starts[i]);

	*loads = loads_judge(choices, counts, seconds);
	free(counts);
	free(starts);
	return status;
}

static void print_report(const struct options *options,
			 const struct loads *loads, FILE *out)
{
	if (option_value(options, "json"))
		traffic_json(loads, out);
	else if (loads->count)
		traffic_table(loads, out);
}

static bool save_report(const struct options *options,
			const struct loads *loads, const char *path)
{
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));
	bool saved;

	print_report(options, loads, out);
	fclose(out);
	saved = output_write(path, need_memory(text));
	free(text);
	return saved;
}

static int run_traffic(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	double interval = option_seconds(options, "interval", 0, 0.001,
					 MAX_INTERVAL_SECONDS);
	const char *path = option_value(options, "output");
	bool has_job = options->operand_count;
	struct choices choices = {.machine = &invocation->snapshot.machine};
	struct loads loads;
	int status;

	/* A warning that nobody reads must not keep the job from running. */
	struct sigpipe_guard guard = sigpipe_ignore();

	if (has_job == (interval > 0))
		errx(EXIT_USAGE,
		     "traffic needs either -- COMMAND or --interval SECONDS");
	if (path && !output_is_possible(path))
		err(EXIT_USAGE, "cannot write %s", printable(path).text);
	invocation->skips_links = true;
	if (!has_job && !invocation_need_machine(invocation))
		return EXIT_FAILURE;
	if (!has_job || invocation_read_machine(invocation))
		choices_make(&choices, invocation);
	else
		warnx("there is no RDMA device, so nothing is counted");
	sigpipe_restore(&guard);

	/* A job keeps its standard output, and its status, to itself. */
	status = measure(options->operands, interval, &choices, &loads);
	if (!path)
		print_report(options, &loads, has_job ? stderr : stdout);
	else if (!save_report(options, &loads, path) && !has_job)
		status = EXIT_FAILURE;
	free(loads.items);
	choices_free(&choices);
	return status;
}

static const struct command_option options[] = {
	{"interval", "SECONDS", "watch the node for this long instead"},
	{"output", "FILE", "write the report there"},
	JSON_OPTION,
	{0},
};

const struct command traffic_command = {
	.name = "traffic",
	.operands = OPERANDS_PROGRAM_OR_NONE,
	.operand = "[-- COMMAND...]",
	.summary = "show what each NIC carried while a command ran",
	.help = "Runs a command, or waits for an interval, and shows what "
		"each NIC carried meanwhile beside the GPUs that own it.",
	.example = "fi_affinity traffic -- mpirun -n 8 ./app",
	.options = options,
	.settings = TAKES_PLAN,
	.run = run_traffic,
};
