/* SPDX-License-Identifier: BSD-2-Clause */
/* explain: one target's order, with its reasons. */
#include "commands.h"
#include "output/text.h"
#include "policy/policy.h"
#include "policy/reason.h"

static void print_heading(const struct plan *plan)
{
	pci_addr_t addr = plan->target.addr;

	printf("The %s policy's ranking for %s", plan->input.policy->name,
	       printable(plan->input.config->target).text);
	if (plan->target.kind != TARGET_PCI)
		printf(" (%s)", addr == PCI_NONE ? "this process's CPUs" :
						   pci_text(addr).text);
	puts(":\n");
}

static void print_place(const struct plan *plan, size_t index)
{
	const struct rank *rank = &plan->chosen->ranks[index];
	const struct nic *nic = rank->nic;

	printf("%2zu. %s: %s", index + 1, printable(nic->name).text,
	       rank->own ? "its own, " : "");
	if (nic_mbps(nic))
		printf("%s Gb/s", decimal_text(nic_mbps(nic)).text);
	else
		printf("speed");
	printf(" from %s\n    %s\n", nic_speed_origin(nic),
	       order_reason(plan, plan->chosen, index).text);
}

static void print_text(const struct plan *plan,
		       const struct plan *for_libfabric)
{
	const struct order *other = for_libfabric->chosen;

	print_heading(plan);
	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		print_place(plan, i);
	if (!other)
		return;

	putchar('\n');
	print_address_reports(&for_libfabric->reports);
	printf("In libfabric's lists its own are");
	for (size_t i = 0; i < other->own; i++)
		printf(" %s", printable(other->ranks[i].nic->name).text);
	puts(".");
}

static json_t *rank_json(const struct plan *plan, size_t index)
{
	static const char *const sources[] = {
		[SPEED_OVERRIDE] = "override",	 [SPEED_BOND] = "bond",
		[SPEED_INTERFACE] = "interface", [SPEED_PORT] = "port",
		[SPEED_UNKNOWN] = "unknown",
	};
	const struct rank *rank = &plan->chosen->ranks[index];
	json_t *object = json_of_distance(rank->nic, rank->distance);
	json_t *more = json_pack(
		"{s:b, s:s, s:o, s:s, s:s}", "own", rank->own > 0, "state",
		nic_state(rank->nic), "gbps", json_of_gbps(nic_mbps(rank->nic)),
		"speed_source", sources[nic_speed_source(rank->nic)], "reason",
		order_reason(plan, plan->chosen, index).text);

	json_object_update(object, more);
	json_decref(more);
	return object;
}

static json_t *ranking_json(const struct plan *plan)
{
	json_t *ranks;

	if (!plan->chosen)
		return json_null();
	ranks = json_array();
	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		json_array_append_new(ranks, rank_json(plan, i));
	return ranks;
}

static void print_json(const struct plan *plan,
		       const struct plan *for_libfabric)
{
	json_print(json_pack("{s:s, s:o, s:o, s:o, s:o}", "policy",
			     plan->input.policy->name, "target",
			     json_of_name(plan->input.config->target), "pci",
			     json_of_pci(plan->target.addr), "ranking",
			     ranking_json(plan), "libfabric_ranking",
			     ranking_json(for_libfabric)),
		   stdout);
}

static int run_explain(struct invocation *invocation)
{
	struct plan plan, for_libfabric = {0};
	bool answered;

	invocation_need_machine(invocation);
	answered = invocation_plan(invocation, &plan);
	if (answered) {
		unless_short(plan_make_for_libfabric(&for_libfabric, &plan));
		if (option_value(&invocation->options, "json"))
			print_json(&plan, &for_libfabric);
		else
			print_text(&plan, &for_libfabric);
		invocation_note_idle_plugin(invocation);
	}
	plan_free(&for_libfabric);
	plan_free(&plan);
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
	.help = "the ranking for a target, with its reasons",
	.options = options,
	.run = run_explain,
};
