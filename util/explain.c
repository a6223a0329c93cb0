/* SPDX-License-Identifier: BSD-2-Clause */
/* explain: one target's ranking, with its reasons. */
#include <stdlib.h>

#include "commands.h"
#include "policy/reason.h"
#include "text.h"

static void print_text(const struct policy *policy, const char *target,
		       const struct ranking *ranking)
{
	pci_addr_t addr = ranking->target.addr;

	printf("The %s policy's ranking for %s", policy->name,
	       printable(target).text);
	if (ranking->target.kind != TARGET_PCI)
		printf(" (%s)", addr == PCI_NONE ? "this process's CPUs" :
						   pci_text(addr).text);
	puts(":\n");

	for (size_t i = 0; i < ranking->node->nic_count; i++) {
		const struct nic *nic = ranking->ranks[i].nic;

		printf("%2zu. %s: ", i + 1, printable(nic->name).text);
		if (nic_mbps(nic))
			printf("%s Gb/s", decimal_text(nic_mbps(nic)).text);
		else
			printf("speed");
		printf(" from %s\n    %s\n", nic_speed_origin(nic),
		       ranking_reason(ranking, i).text);
	}
}

static json_t *rank_json(const struct ranking *ranking, size_t index)
{
	static const char *const sources[] = {
		[SPEED_OVERRIDE] = "override",
		[SPEED_BOND] = "bond",
		[SPEED_PORT] = "port",
		[SPEED_UNKNOWN] = "unknown",
	};
	const struct rank *rank = &ranking->ranks[index];
	json_t *object = json_of_distance(rank->nic, rank->distance);
	json_t *more =
		json_pack("{s:s, s:o, s:s, s:s}", "state", nic_state(rank->nic),
			  "gbps", json_of_gbps(nic_mbps(rank->nic)),
			  "speed_source", sources[nic_speed_source(rank->nic)],
			  "reason", ranking_reason(ranking, index).text);

	json_object_update(object, more);
	json_decref(more);
	return object;
}

static void print_json(const struct policy *policy, const char *target,
		       const struct ranking *ranking)
{
	json_t *ranks = json_array();

	for (size_t i = 0; i < ranking->node->nic_count; i++)
		json_array_append_new(ranks, rank_json(ranking, i));
	json_print(json_pack("{s:s, s:o, s:o, s:o}", "policy", policy->name,
			     "target", json_of_name(target), "pci",
			     json_of_pci(ranking->target.addr), "ranking",
			     ranks),
		   stdout);
}

int run_explain(struct inquiry *inquiry)
{
	struct context *context = &inquiry->context;
	const char *target = context_target(context);
	const struct policy *policy;
	struct ranking ranking;

	inquiry_need_node(inquiry);
	policy = context_ranking_policy(context);
	if (!policy || unless_out_of_memory(
			       context_rank(context, policy, target, &ranking)))
		return EXIT_FAILURE;

	if (inquiry->options.flags & OPTION_JSON)
		print_json(policy, target, &ranking);
	else
		print_text(policy, target, &ranking);
	ranking_free(&ranking);
	inquiry_note_idle_plugin(inquiry);
	return EXIT_SUCCESS;
}
