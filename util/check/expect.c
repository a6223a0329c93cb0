/* SPDX-License-Identifier: BSD-2-Clause */
/* check --expect: compare's differences, for a fleet of two. */
#include "check/check.h"
#include "common/difference/difference.h"

void check_expected(struct findings *findings, const struct snapshot *snapshot,
		    const char *path)
{
	json_t *differences = differences_from_expected(
		path, &snapshot->machine, &snapshot->config.overrides);
	const json_t *each;
	size_t i;

	json_array_foreach(differences, i, each) {
		const char *id = json_text(each, "id");
		bool is_loss = json_is_true(json_object_get(each, "loss"));
		char text[512] = "";

		text_append(text, sizeof(text), "%s; %s",
			    json_text(each, "problem"),
			    json_text(each, "cost"));
		add_finding_named(is_loss ? findings->faults : findings->notes,
				  id,
				  is_loss ? difference_kind(id)->remedy :
					    "if that is intended, capture the "
					    "good node anew",
				  text);
	}
	json_decref(differences);
}
