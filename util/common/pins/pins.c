/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/stat.h>

#include "base/signals.h"
#include "common/pins/stacks.h"
#include "read/job/tasks.h"

struct question {
	struct invocation *invocation;
	struct pin_request request;
	enum pin_user user;
};

struct answer {
	bool succeeded;
	size_t len;
	char envz[2 << 20]; /* as much as a program's environment can hold */
};

static struct sentence provider_word(const char *provider)
{
	return sentence("provider-%s", nic_kind_find(provider)->provider);
}

/* The options of an outer run hold too, but it may have had other NICs. */
static struct pin_request read_request(const struct options *options)
{
	struct pin_request request = {
		.force = option_value(options, "force"),
		.per_node = option_value(options, "per-node"),
		.nccl_per_rank = option_value(options, "nccl-per-rank"),
		.provider = option_value(options, "provider"),
	};

	options_exclude(options, "nccl-per-rank", "nccl-per-node");
	options_exclude(options, "nccl-per-rank", "per-node");
	if (!request.force && !request.per_node) {
		request.per_node = pins_outer_run_has("per-node");
		request.nccl_per_rank |=
			!option_value(options, "nccl-per-node") &&
			pins_outer_run_has("nccl-per-rank");
	}
	for (size_t i = 0; !request.provider && i < NIC_KIND_COUNT; i++)
		if (pins_outer_run_has(
			    provider_word(nic_kinds[i].provider).text) &&
		    nic_kind_is_present(&nic_kinds[i]))
			request.provider = nic_kinds[i].provider;
	return request;
}

static void record_request(struct pins *pins, struct pin_request request)
{
	if (request.per_node)
		pins_record(pins, "per-node");
	if (request.nccl_per_rank)
		pins_record(pins, "nccl-per-rank");
	if (request.provider)
		pins_record(pins, provider_word(request.provider).text);
}

/* The few verbs NICs of such a node are for management, or for storage. */
static bool node_needs_opt_in(void)
{
	const struct nic_kind *kind;

	need_resources(machine_find_kind(setting_from_environment, &kind));
	if (kind->opt_in)
		note_for_node("the NICs are %s's, so nothing is pinned; "
			      "--provider %s opts in, but see fi_affinity(1) "
			      "on aws-ofi-nccl",
			      kind->provider, kind->provider);
	return kind->opt_in;
}

static bool refuse_pipe(const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) || !S_ISFIFO(status.st_mode))
		return false;
	warnx("%s is a pipe, which the job could not read again; give a file, "
	      "or use exec",
	      printable(path).text);
	return true;
}

static bool choose(struct pins *pins, struct invocation *invocation,
		   struct pin_request request)
{
	struct selection selection;
	struct plan plan;
	bool chose;

	invocation->skips_links = true;
	if (!invocation_need_machine(invocation))
		return false;
	invocation->snapshot.process.local_rank = task_local_rank();
	invocation->snapshot.process.pid = getppid(); /* the job's */
	chose = invocation_plan(invocation, &plan) &&
		selection_make(&selection, &plan, invocation, request);
	if (chose)
		pin_stacks(pins, &selection);
	plan_free(&plan);
	return chose;
}

static bool find(struct pins *pins, struct invocation *invocation,
		 struct pin_request request, enum pin_user user)
{
	char **settings = invocation->snapshot.config.settings.values;
	enum policy policy;

	pins_withdraw_outer_run(pins);
	invocation->kind = nic_kind_find(request.provider);
	invocation_start(invocation);
	invocation->logger.write = log_to_stderr;
	policy = policy_parse(settings[SETTING_POLICY]);

	if (policy == POLICY_OFF) {
		/* The job's plugin must hear of it too. */
		pin_option(pins, invocation, SETTING_POLICY);
		return true;
	}
	if (!request.provider && node_needs_opt_in())
		return true;
	if (user != PINS_FOR_EXEC && (refuse_pipe(settings[SETTING_TOPOLOGY]) ||
				      (policy == POLICY_MANUAL &&
				       refuse_pipe(settings[SETTING_CONFIG]))))
		return false;

	record_request(pins, request);
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		pin_option(pins, invocation, setting);
	request.gpu_is_unknown =
		user == PINS_FOR_TASK_PROLOG &&
		!span_of(invocation->options.settings[SETTING_DEVICE]).len;
	return choose(pins, invocation, request);
}

static void find_in_child(void *arg, void *shared)
{
	const struct question *question = arg;
	struct pins pins = {.force = question->request.force};
	struct answer *answer = shared;

	answer->succeeded = find(&pins, question->invocation, question->request,
				 question->user);
	answer->len = pins.len;
	if (pins.len > sizeof(answer->envz))
		_exit(EXIT_FAILURE);
	if (pins.len)
		memcpy(answer->envz, pins.envz, pins.len);
}

bool pins_find(struct pins *pins, struct invocation *invocation,
	       enum pin_user user)
{
	struct question question = {invocation,
				    read_request(&invocation->options), user};
	struct sigpipe_guard guard = sigpipe_ignore();
	struct answer *answer =
		ask_child(find_in_child, &question, sizeof(*answer), 0);

	*pins = (struct pins){0};
	if (answer)
		*pins = (struct pins){.envz = answer->envz, .len = answer->len};
	else
		warnx("choosing the NICs failed, so nothing is pinned");
	sigpipe_restore(&guard);
	return answer && answer->succeeded;
}
