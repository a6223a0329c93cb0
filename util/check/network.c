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

	for (size_t i = 0; i < audit->choices.count; i++) {
		const struct nic *nic = choice_first(&audit->choices.rows[i]);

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

static void check_link_layers(struct audit *audit)
{
	report_mixed(audit, "link layers", link_layers_differ);
}

const struct check mixed_link_layers_check = {
	"mixed-link-layers", SEVERITY_FAULT, check_link_layers, NEEDS_PLAN};

static bool prefixes_differ(const struct nic *a, const struct nic *b)
{
	return !link_layers_differ(a, b) && a->gid_prefix && b->gid_prefix &&
	       a->gid_prefix != b->gid_prefix;
}

static void check_prefixes(struct audit *audit)
{
	report_mixed(audit, "subnets", prefixes_differ);
}

const struct check mixed_subnets_check = {"mixed-subnets", SEVERITY_NOTE,
					  check_prefixes, NEEDS_PLAN};

static void check_rails(struct audit *audit)
{
	const struct choices_plan *plans = audit->choices.plans;
	const struct plan *plan = plans->for_libfabric.rankings ?
					  &plans->for_libfabric :
					  &plans->whole;
	struct sentence source = setting_source(audit->settings, SETTING_RAILS);
	struct reports reports = {0};

	if (!audit->choices.policy_works ||
	    !plan_has_rails_apart(plan, &reports))
		return;
	if (!reports.count && plan_spreads_ranks(plan))
		add_finding(audit, false,
			    "if fi_affinity reach finds them connected, say so "
			    "there",
			    "the plugin stands aside: %s is isolated, so every "
			    "rank gets the same list",
			    source.text);
	else if (plan_spreads_ranks(plan))
		add_finding(audit, false, reports.items->remedy,
			    "the plugin stands aside: %s",
			    reports.items->cause);
	else
		add_finding(audit, false,
			    "keep the job's traffic on each rail, or use the "
			    "auto policy, under which check says more",
			    "the map is obeyed, but its NICs may not all reach "
			    "each other");
	reports_free(&reports);
}

const struct check rails_apart_check = {"rails-apart", SEVERITY_NOTE,
					check_rails, NEEDS_PLAN};

static void check_settled(struct audit *audit)
{
	struct names kept = {0}, dropped = {0};
	char problem[2 * sizeof(kept.text) + 64] = "";

	if (audit->choices.policy == POLICY_MANUAL)
		return;
	for (size_t i = 0; i < audit->machine->nic_count; i++) {
		const struct nic *nic = audit->choices.nics[i];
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

const struct check unsettled_network_check = {
	"unsettled-network", SEVERITY_NOTE, check_settled, NEEDS_PLAN};

/* Some cards' ports can be set to either link layer. */
static void check_link_types(struct audit *audit)
{
	const struct choices *choices = &audit->choices;

	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		const struct nic_candidate *used = row->ranking->candidates;

		if (!row_is_ours(audit, row) ||
		    used->distance.kind == DISTANCE_SWITCH)
			continue;
		for (size_t i = 0; i < audit->machine->nic_count; i++) {
			const struct nic *nic = choices->nics[i];

			if (nic->up && nic->model == used->nic->model &&
			    link_layers_differ(nic, used->nic) &&
			    !nic_is_assigned(audit, nic) &&
			    choice_candidate(choices, row, nic)
					    ->distance.kind == DISTANCE_SWITCH)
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
}

const struct check nic_off_network_check = {"nic-off-network", SEVERITY_NOTE,
					    check_link_types, NEEDS_PLAN};
