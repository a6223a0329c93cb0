/* SPDX-License-Identifier: BSD-2-Clause */
/* map: what auto chose, as a file for the manual policy. */
#include <err.h>
#include <stdlib.h>

#include "base/array.h"
#include "choices.h"
#include "commands.h"
#include "text.h"

/* Whether a map would read the text as this NIC, and before any other. */
static bool names_nic(const struct node *node, const char *text,
		      const struct nic *nic)
{
	struct span odd = span_of(text);

	span_skip_any(&odd, "abcdefghijklmnopqrstuvwxyz"
			    "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-");
	return !odd.len && node_match_nic(node, span_of(text), NULL) == nic;
}

static bool print_line(const struct choices *choices, const struct choice *row)
{
	struct pci_text gpu = pci_text(row->gpu->addr);
	struct pci_text addr = pci_text(row->nic->addr);
	const char *names[] = {row->nic->name, addr.text, row->nic->netdevs[0]};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!names_nic(choices->node, names[i], row->nic))
			continue;
		if (row->number == UNKNOWN)
			printf("%-15s %s\n", gpu.text, names[i]);
		else
			printf("%-15s %-15s # gpu:%d\n", gpu.text, names[i],
			       row->number);
		return true;
	}
	warnx("a map cannot name %s, the NIC of %s; rename it",
	      printable(row->nic->name).text, gpu.text);
	return false;
}

int run_map(struct inquiry *inquiry)
{
	struct choices choices;
	bool whole;

	inquiry_need_node(inquiry);
	if (!inquiry->context.node.gpu_count) {
		warnx("this node has no GPU to map; use the auto policy with "
		      "the target cpu");
		return EXIT_FAILURE;
	}

	choices_make(&choices, inquiry, policy_find("auto"));
	whole = choices.rows[0].nic;
	if (whole)
		puts("# For FI_VERBS_NIC_AFFINITY_POLICY=manual "
		     "FI_VERBS_NIC_AFFINITY_CONFIG=FILE\n"
		     "# GPU           NICs, best first");
	for (size_t i = 0; i < choices.count && choices.rows[i].nic; i++)
		whole &= print_line(&choices, &choices.rows[i]);
	choices_free(&choices);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
