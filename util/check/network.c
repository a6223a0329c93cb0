/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether the chosen NICs can reach each other, and are the job's. */
#include "check/check.h"

static struct sentence naming_remedy(const struct audit *audit,
				     const char *condition)
{
	return sentence("%s, name the job's NICs or subnets in %s", condition,
			variable_of(audit, SETTING_NETWORK).text);
}

static void report_mixed(struct audit *audit, const char *what,
			 bool (*differ)(const struct nic *, const struct nic *))
{
	const struct nic *first = NULL;

	for_each_row(row, &audit->choices) {
		const struct nic *nic = choice_first(row);

		first = first ? first : nic;
		if (!nic || !differ(first, nic))
			continue;
		add_finding(audit, false,
			    naming_remedy(audit, "unless jobs span both").text,
			    "the chosen NICs %s and %s are on different %s",
			    first->name, nic->name, what);
		return;
	}
}

static bool link_layers_differ(const struct nic *a, const struct nic *b)
{
	return a->link_layer != b->link_layer;
}

void check_link_layers(struct audit *audit)
{
	report_mixed(audit, "link layers", link_layers_differ);
}

static bool prefixes_differ(const struct nic *a, const struct nic *b)
{
	return !link_layers_differ(a, b) && a->gid_prefix && b->gid_prefix &&
	       a->gid_prefix != b->gid_prefix;
}

void check_prefixes(struct audit *audit)
{
	report_mixed(audit, "subnets", prefixes_differ);
}

void check_rails(struct audit *audit)
{
	const struct plans *plans = audit->choices.plans;
	struct report why;

	if (!audit->choices.policy_works || !find_rails_apart(plans, &why))
		return;
	if (plan_spreads_ranks(&plans->whole))
		add_finding(audit, false, why.remedy,
			    "the plugin stands aside: %s", why.cause);
	else
		add_finding(audit, false,
			    "keep the job's traffic on each rail, or use the "
			    "auto policy, under which check says more",
			    "the map is obeyed, but its NICs may not all reach "
			    "each other");
}

void check_settled(struct audit *audit)
{
	struct names kept = {0}, dropped = {0};
	char problem[2 * sizeof(kept.text) + 64] = "";

	if (audit->choices.policy == POLICY_MANUAL)
		return;
	for_each_nic(nic, &audit->choices) {
		const struct nic_verdict *verdict =
			plan_verdict_on(&audit->automatic, nic);

		if (verdict->unsettled && verdict->rule)
			names_add(&dropped,
				  sentence("%s (%s)", nic->name, verdict->rule)
					  .text);
		else if (verdict->unsettled)
			names_add(&kept, nic->name);
	}
	if (kept.count)
		text_append(problem, sizeof(problem), "keep %s%s", kept.text,
			    dropped.count ? ", and " : "");
	if (dropped.count)
		text_append(problem, sizeof(problem), "drop %s", dropped.text);
	if (*problem)
		add_finding(audit, false,
			    naming_remedy(audit, "to settle it").text,
			    "the node cannot tell which NICs are the job's; "
			    "the rules %s",
			    problem);
}

/* Some cards' ports can be set to either link layer. */
void check_link_types(struct audit *audit)
{
	const struct choices *choices = &audit->choices;

	for_each_row(row, choices) {
		const struct nic_candidate *used = row->ranking->candidates;

		if (!row_is_ours(audit, row) ||
		    used->distance.kind == DISTANCE_SWITCH)
			continue;
		for_each_nic(nic, choices)
			if (nic->up && nic->model == used->nic->model &&
			    link_layers_differ(nic, used->nic) &&
			    !nic_is_assigned(audit, nic) &&
			    choice_candidate(row, nic)->distance.kind ==
				    DISTANCE_SWITCH)
				add_finding(
					audit, false,
					"if it is meant for the GPU, set its "
					"port's link type",
					"%s is beside GPU %s, but is %s, not "
					"%s",
					nic->name,
					pci_text(row->gpu->addr).text,
					link_layer_names[nic->link_layer],
					link_layer_names[used->nic
								 ->link_layer]);
	}
}
