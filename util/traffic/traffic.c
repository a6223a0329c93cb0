/* SPDX-License-Identifier: BSD-2-Clause */
/* traffic: what each NIC carried while a job ran. */
#include <err.h>
#include <time.h>

#include "common/commands.h"
#include "common/job.h"
#include "traffic/loads.h"
#include "common/text.h"

#define MAX_INTERVAL_SECONDS 86400

struct request {
	char **program; /* NULL to wait for the interval */
	uint64_t milliseconds;
	bool json;
	const char *path; /* or NULL */
	FILE *out;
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

	/* A job keeps its standard output to itself. */
	if (request.path)
		request.out = fopen(request.path, "we");
	else
		request.out = request.program ? stderr : stdout;
	if (!request.out)
		err(EXIT_USAGE, "cannot write %s",
		    printable(request.path).text);
	return request;
}

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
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
		status = job_run(request->program);
	else
		job_watch(request->milliseconds);
	seconds = seconds_now() - start;
	for (size_t i = 0; i < machine->nic_count; i++)
		counts[i] = counters_since(&machine->nics[i], starts[i]);

	*loads = loads_judge(choices, counts, seconds);
	free(counts);
	free(starts);
	return status;
}

/* Returns whether it was written. */
static bool report(const struct request *request, const struct loads *loads)
{
	if (request->json)
		traffic_json(loads, request->out);
	else if (loads->count)
		traffic_table(loads, request->out);

	if (!request->path || !(ferror(request->out) | fclose(request->out)))
		return true;
	warn("cannot write %s", printable(request->path).text);
	return false;
}

static int run_traffic(struct invocation *invocation)
{
	struct request request = parse_request(&invocation->options);
	struct choices choices = {.machine = &invocation->snapshot.machine};
	struct loads loads;
	int status;

	if (!request.program)
		invocation_need_machine(invocation);
	if (!request.program || invocation_read_machine(invocation))
		choices_make(&choices, invocation);
	else
		warnx("there is no RDMA device, so nothing is counted");

	status = measure(&request, &choices, &loads);
	if (!report(&request, &loads) && !request.program)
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
	.operand = "-- COMMAND...",
	.summary = "show what each NIC carried while a command ran",
	.help = "Runs a command, or waits for an interval, and shows what "
		"each NIC carried meanwhile beside the GPUs that own it.",
	.example = "fi_affinity traffic -- mpirun -n 8 ./app",
	.options = options,
	.settings = TAKES_PLAN,
	.run = run_traffic,
};
