/* SPDX-License-Identifier: BSD-2-Clause */
/* explain: one target's order, with its reasons. */
#include "common/choices.h"
#include "common/table.h"

/*
 * If the process may run on neither its device's socket nor its NIC's, the CPUs
 * nearest to the device, which the caller frees.  Otherwise NULL.
 */
static char *better_cpus(const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	const struct place *place = machine_place(machine, plan->target.addr);
	const struct place *nic =
		machine_place(machine, plan->chosen->candidates->nic->addr);
	const struct numa_node *own = machine_numa(machine, place->numa);
	const struct process *process = plan->input.process;
	struct cpuset cpus = {0};

	if (!process_is_bound_elsewhere(machine, process, place->package) ||
	    (nic->package != UNKNOWN &&
	     !process_is_bound_elsewhere(machine, process, nic->package)))
		return NULL;

	/* A NUMA node may have no CPUs. */
	for (const struct numa_node *numa = machine->numas;
	     numa < machine->numas + machine->numa_count; numa++)
		if (own ? numa == own : numa->package == place->package)
			CPU_OR_S(sizeof(cpus), cpus.bits, cpus.bits,
				 numa->cpus.bits);
	return cpuset_is_empty(&cpus) ? NULL : list_of_set(&cpus);
}

static void print_heading(const struct plan *plan)
{
	pci_addr_t addr = plan->target.addr;
	char meaning[32] = "";

	if (plan->target.kind != TARGET_PCI)
		text_append(meaning, sizeof(meaning), " (%s)",
			    addr == PCI_NONE ? "this process's CPUs" :
					       pci_text(addr).text);
	print_wrapped(stdout, 0, "The %s policy's ranking for %s%s:",
		      policy_names[plan->input.policy],
		      printable(plan->input.config->target_text).text, meaning);
	putchar('\n');
}

static struct sentence facts_of(const struct plan *plan, size_t index)
{
	const struct nic_candidate *candidate =
		&plan->chosen->candidates[index];
	uint64_t mbps = nic_mbps(candidate->nic);

	return sentence(
		"%s, %s%s%s from %s",
		distance_code(plan->input.machine, plan->chosen, candidate),
		candidate->assigned_place ? "its own, " : "",
		mbps ? decimal_text(mbps).text : "speed", mbps ? " Gb/s" : "",
		speed_reason(plan->input.config, candidate->nic).text);
}

/* NICs of which the same is to be said go together.  Returns the next index. */
static size_t print_places(const struct plan *plan, size_t first)
{
	struct sentence reason = ranking_reason(plan, plan->chosen, first);
	struct sentence facts = facts_of(plan, first);
	char *names = NULL;
	size_t end = first, size;
	FILE *out = need_memory(open_memstream(&names, &size));

	do
		fprintf(out, "%s%s", end > first ? ", " : "",
			printable(plan->chosen->candidates[end].nic->name)
				.text);
	while (++end < plan->input.machine->nic_count &&
	       !strcmp(facts.text, facts_of(plan, end).text) &&
	       !strcmp(reason.text,
		       ranking_reason(plan, plan->chosen, end).text));
	fclose(out);
	print_wrapped(stdout, 4, "%2zu. %s: %s", first + 1,
		      (char *) need_memory(names), printable(facts.text).text);
	print_wrapped(stdout, 4, "    %s", printable(reason.text).text);
	free(names);
	return end;
}

static void print_binding(const struct plan *plan)
{
	char *cpus = better_cpus(plan);

	if (!cpus)
		return;
	print_wrapped(stdout, 0,
		      "This process is bound to another socket than its %s and "
		      "NIC.  Bind it to CPUs",
		      machine_gpu(plan->input.machine, plan->target.addr) ?
			      "GPU" :
			      "device");
	print_wrapped(stdout, 4, "    %s", cpus);
	putchar('\n');
	free(cpus);
}

static void print_text(const struct plans *plans)
{
	const struct plan *plan = &plans->whole;
	const struct nic_ranking *listed = plans->for_libfabric.chosen;

	if (plan->chosen->in_other_pod)
		puts("This pod may not open the GPU, so no NIC is set aside "
		     "for it.\n");
	else
		print_binding(plan);
	print_heading(plan);
	for (size_t i = 0; i < plan->input.machine->nic_count;)
		i = print_places(plan, i);
	if (listed)
		printf("\nIn libfabric's lists, %s is first.\n",
		       printable(listed->candidates->nic->name).text);
	print_in_force(plans);
}

static json_t *rank_json(const struct plan *plan, size_t index)
{
	static const char *const sources[] = {
		[SPEED_OVERRIDE] = "override",	 [SPEED_BOND] = "bond",
		[SPEED_INTERFACE] = "interface", [SPEED_PORT] = "port",
		[SPEED_UNKNOWN] = "unknown",
	};
	const struct nic_candidate *candidate =
		&plan->chosen->candidates[index];
	json_t *object = json_of_distance(candidate);
	json_t *more = json_pack(
		"{s:b, s:s, s:o, s:s, s:o, s:s?}", "own",
		candidate->assigned_place > 0, "state",
		nic_state(candidate->nic), "gbps",
		json_of_gbps(nic_mbps(candidate->nic)), "speed_source",
		sources[nic_speed_source(candidate->nic)], "reason",
		json_of_name(ranking_reason(plan, plan->chosen, index).text),
		"rule", plan_verdict_on(plan, candidate->nic)->rule);

	return json_merge(object, more);
}

static json_t *ranking_json(const struct plan *plan)
{
	json_t *candidates;

	if (!plan->chosen)
		return json_null();
	candidates = json_array();
	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		json_append(candidates, rank_json(plan, i));
	return candidates;
}

static void print_json(const struct plans *plans)
{
	const struct plan *plan = &plans->whole;
	char *cpus = better_cpus(plan);
	json_t *object =
		json_pack("{s:s, s:o, s:o, s:s?, s:o, s:o}", "policy",
			  policy_names[plan->input.policy], "target",
			  json_of_name(plan->input.config->target_text), "pci",
			  json_of_pci(plan->target.addr), "bind_to_cpus", cpus,
			  "ranking", ranking_json(plan), "libfabric_ranking",
			  ranking_json(&plans->for_libfabric));

	json_print(json_add_in_force(object, plans), stdout);
	free(cpus);
}

static int run_explain(struct invocation *invocation)
{
	struct plans plans = {0};
	bool answered;

	invocation->minds_filters = invocation->skips_links = true;
	if (!invocation_need_machine(invocation))
		return EXIT_FAILURE;
	answered = invocation_plan(invocation, &plans.whole);
	if (answered) {
		need_resources(plan_make_for_libfabric(&plans.for_libfabric,
						       &plans.whole));
		if (option_value(&invocation->options, "json"))
			print_json(&plans);
		else
			print_text(&plans);
	}
	plan_free(&plans.for_libfabric);
	plan_free(&plans.whole);
	return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	JSON_OPTION,
	FROM_OPTION,
	{0},
};

const struct command explain_command = {
	.name = "explain",
	.operands = OPERANDS_TARGET,
	.operand = "[TARGET]",
	.summary = "why a GPU gets its NIC",
	.help = "Ranks the NICs for a target, and gives the reason for each "
		"place.  A number stands for that GPU; the default is this "
		"rank's.",
	.example = "fi_affinity explain 3",
	.options = options,
	.settings = TAKES_PLAN | TAKES(RAILS) | TAKES(DEVICE),
	.run = run_explain,
};
