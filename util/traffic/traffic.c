/* SPDX-License-Identifier: BSD-2-Clause */
/* traffic: what each NIC carried while a job ran. */
#include <err.h>
#include <string.h>

#include "base/signals.h"
#include "common/commands.h"
#include "common/output.h"
#include "common/text.h"
#include "traffic/loads.h"
#include "traffic/watch.h"

#define MAX_INTERVAL_SECONDS 86400

struct request {
	char **program; /* NULL to wait for the interval */
	uint64_t milliseconds;
	bool json;
	const char *path; /* or NULL */
};

static uint64_t parse_interval(const char *text)
{
	struct span rest = span_of(text);
	uint64_t milliseconds;

	if (!span_take_thousandths(&rest, &milliseconds) || rest.len ||
	    !milliseconds || milliseconds > MAX_INTERVAL_SECONDS * 1000)
		errx(EXIT_USAGE,
		     "--interval cannot be \"%s\"; give seconds, from 0.001 "
		     "to %d",
		     printable(text).text, MAX_INTERVAL_SECONDS);
	return milliseconds;
}

static struct request parse_request(const struct options *options)
{
	const char *interval = option_value(options, "interval");
	struct request request = {.json = option_value(options, "json"),
				  .path = option_value(options, "output")};

	if (!interval == !options->operand_count)
		errx(EXIT_USAGE,
		     "traffic needs either -- COMMAND or --interval SECONDS");
	if (interval)
		request.milliseconds = parse_interval(interval);
	else
		request.program = options->operands;
	if (request.path && !output_is_possible(request.path))
		err(EXIT_USAGE, "cannot write %s",
		    printable(request.path).text);
	return request;
}

/* Returns the job's exit status. */
static int measure(const struct request *request, const struct choices *choices,
		   struct loads *loads)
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
	if (request->program)
		status = watch_program(request->program);
	else
		watch_until(start + (double) request->milliseconds / 1000);
	seconds = seconds_now() - start;
	for (size_t i = 0; i < machine->nic_count; i++)
		counts[i] = counters_since(&machine->nics[i], starts[i]);

	*loads = loads_judge(choices, counts, seconds);
	free(counts);
	free(starts);
	return status;
}

static void print_report(const struct request *request,
			 const struct loads *loads, FILE *out)
{
	if (request->json)
		traffic_json(loads, out);
	else if (loads->count)
		traffic_table(loads, out);
}

static bool save_report(const struct request *request,
			const struct loads *loads)
{
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));
	int ret;

	print_report(request, loads, out);
	fclose(out);
	ret = output_write(request->path, need_memory(text));
	if (ret)
		warnx("cannot write %s: %s", printable(request->path).text,
		      strerror(-ret));
	free(text);
	return !ret;
}

static int run_traffic(struct invocation *invocation)
{
	struct request request = parse_request(&invocation->options);
	struct choices choices = {.machine = &invocation->snapshot.machine};
	struct loads loads;
	int status;

	/* A warning that nobody reads must not keep the job from running. */
	struct sigpipe_guard guard = sigpipe_ignore();

	invocation->skips_links = true;
	if (!request.program)
		invocation_need_machine(invocation);
	if (!request.program || invocation_read_machine(invocation))
		choices_make(&choices, invocation);
	else
		warnx("there is no RDMA device, so nothing is counted");
	sigpipe_restore(&guard);

	/* A job keeps its standard output, and its status, to itself. */
	status = measure(&request, &choices, &loads);
	if (!request.path)
		print_report(&request, &loads,
			     request.program ? stderr : stdout);
	else if (!save_report(&request, &loads) && !request.program)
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
