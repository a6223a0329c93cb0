/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "policy/policy.h"

/* The first is the default. */
static const struct policy policies[] = {
	{.name = "none"},
	{.name = "off"},
	{.name = "manual", .needs_map = true, .rank = manual_rank},
	{.name = "auto", .needs = NODE_PLACES, .rank = auto_rank},
};

const struct policy *policy_find(const char *name)
{
	struct span text = span_trim(span_of(name));

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		if (!text.len || span_is(text, policies[i].name))
			return &policies[i];
	return NULL;
}
