/* SPDX-License-Identifier: BSD-2-Clause */
/* check --expect: compare's differences, for a fleet of two. */
#include "check/check.h"
#include "common/difference/difference.h"
#include "common/difference/rails.h"
#include "policy/plan.h"

static void add_rail_differences(struct differences *differences,
				 const struct profile *usual,
				 const struct profile *node)
{
	/* The good node counts twice, so as to be the majority. */
	const struct profile *nodes[] = {usual, usual, node};
	struct node_rails rails;

	rails_survey(&rails, usual, nodes, ARRAY_SIZE(nodes));
	rails_find_differences(&rails, ARRAY_SIZE(nodes) - 1, differences);
	rails_free(&rails);
}

void check_expected(struct findings *findings, const struct snapshot *snapshot,
		    struct machine *good)
{
	struct differences differences = {0};
	struct profile usual, node;

	overrides_apply(&snapshot->config.overrides, good);
	profile_make(&usual, good);
	profile_make(&node, &snapshot->machine);
	if (profiles_are_of_a_kind(&usual, &node)) {
		differences_find(&differences, &usual, &node);
		add_rail_differences(&differences, &usual, &node);
	} else {
		difference_add(&differences, DIFFERENCE_OTHER_KIND, true, "",
			       "this node, with %s, is of another kind than "
			       "the expected one, with %s",
			       profile_text(&node).text,
			       profile_text(&usual).text);
	}

	for (size_t i = 0; i < differences.count; i++) {
		const struct difference *each = &differences.items[i];

		add_finding_named(
			each->is_loss ? findings->faults : findings->notes,
			difference_kinds[each->id].id,
			each->is_loss ? difference_kinds[each->id].remedy :
					"if that is intended, capture the good "
					"node anew",
			difference_text(each).text);
	}
	differences_free(&differences);
	profile_free(&usual);
	profile_free(&node);
}
