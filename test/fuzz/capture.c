/* SPDX-License-Identifier: BSD-2-Clause */
/* A capture: it is refused with a cause, or every command can use it. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "../../util/capture.h"
#include "../../util/check.h"
#include "fuzz.h"

static void use_node(struct inquiry *inquiry)
{
	const struct node *node = &inquiry->context.node;
	json_t *findings = json_array();
	struct choices choices;
	struct ranking ranking;

	choices_make(&choices, inquiry, NULL);
	for (size_t i = 0; i < choices.count; i++)
		EXPECT(choices.rows[i].nic &&
		       nic_is_usable(choices.rows[i].nic));
	show_json(&choices);
	show_dot(&choices);
	check_hardware(findings, &choices);
	json_decref(findings);

	EXPECT(!context_rank(&inquiry->context, choices.policy, "cpu",
			     &ranking));
	EXPECT(ranking.ranks[0].nic < node->nics + node->nic_count);
	ranking_free(&ranking);
	choices_free(&choices);
}

void fuzz_one(struct span input)
{
	struct file_text text = {malloc(input.len + 1), input.len};
	struct capture_error error = {""};
	struct inquiry inquiry = {0};
	static bool silenced;
	int ret;

	if (!silenced)
		silenced = freopen("/dev/null", "w", stdout);
	memcpy(need_memory(text.data), input.text, input.len);
	ret = capture_parse(&text, &inquiry.context.node, &error);
	EXPECT(ret == (error.text[0] ? -FI_EINVAL : 0));
	if (!ret && node_has_usable_nic(&inquiry.context.node))
		use_node(&inquiry);
	context_free(&inquiry.context);
	free(text.data);
}
