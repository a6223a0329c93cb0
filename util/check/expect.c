/* SPDX-License-Identifier: BSD-2-Clause */
/* check --expect: compare's differences, each under its own id. */
#include "check/check.h"
#include "common/difference/difference.h"

static void add_difference(const struct audit *audit, const json_t *difference)
{
	const struct difference_kind *kind =
		difference_kind(json_text(difference, "id"));
	const struct check check = {kind->id, SEVERITY_FAULT, NEEDS_NOTHING,
				    NULL};
	bool is_loss = json_is_true(json_object_get(difference, "loss"));
	struct audit under_its_id = *audit;

	under_its_id.check = &check;
	add_finding(&under_its_id, !is_loss,
		    is_loss ? kind->remedy :
			      "if that is intended, capture the good node anew",
		    "%s; %s", json_text(difference, "problem"),
		    json_text(difference, "cost"));
}

void check_expected(struct audit *audit)
{
	const struct invocation *invocation = audit->invocation;
	const char *path = option_value(&invocation->options, "expect");
	json_t *differences;

	if (!path)
		return;
	differences = differences_from_expected(
		path, audit->machine, &invocation->snapshot.config.overrides);
	for (size_t i = 0; i < json_array_size(differences); i++)
		add_difference(audit, json_array_get(differences, i));
	json_decref(differences);
}
