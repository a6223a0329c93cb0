/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "policy/policy.h"

/* The first is the default. */
static const struct policy policies[] = {
	{.name = "none"},
	{.name = "manual",
	 .needs = PART_DEVICES | PART_NETWORKS,
	 .needs_map = true,
	 .plan = manual_plan},
	{.name = "auto",
	 .needs = PART_NETWORKS | PART_PLACES | PART_DATA_DIRECT,
	 .plan = auto_plan},
	{.name = "off"},
};

const struct policy *policy_find(const char *name)
{
	struct span text = span_trim(span_of(name));

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		if (!text.len || span_is(text, policies[i].name))
			return &policies[i];
	return NULL;
}

struct policy_names policy_names(void)
{
	struct policy_names names = {""};

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++)
		text_append(names.text, sizeof(names.text), "%s%s",
			    !i				 ? "" :
			    i + 1 < ARRAY_SIZE(policies) ? ", " :
							   " or ",
			    policies[i].name);
	return names;
}
