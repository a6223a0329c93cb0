/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/text.h"
#include "common/pins/stacks.h"
#include "read/job/launcher.h"

void note_for_node(const char *fmt, ...)
{
	struct report_line line;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.text, sizeof(line.text), fmt, args);
	va_end(args);
	if (read_local_rank() <= 0)
		log_line_to_stderr(line.text);
}

static bool can_name(const struct list_syntax *syntax, const char *name)
{
	/* At the start of a list, "^" would turn it into its opposite. */
	return !strpbrk(name, syntax->reserved) &&
	       strlen(name) <= syntax->max_name &&
	       (*name != '^' || *syntax->prefix);
}

char *list_text(const struct list_syntax *syntax, struct nic_list list)
{
	struct report_line line;
	char *text = NULL;
	size_t size;
	FILE *out;

	for (size_t i = 0; i < list.count; i++) {
		if (can_name(syntax, list.nics[i]->name))
			continue;
		snprintf(line.text, sizeof(line.text),
			 "%s cannot name \"%s\", so it is left alone; rename "
			 "the NIC",
			 syntax->variable, printable(list.nics[i]->name).text);
		log_line_to_stderr(line.text);
		return NULL;
	}
	out = need_memory(open_memstream(&text, &size));
	for (size_t i = 0; i < list.count; i++)
		fprintf(out, "%s%s:%d", i ? "," : syntax->prefix,
			list.nics[i]->name, list.nics[i]->port);
	fclose(out);
	return need_memory(text);
}

/* The few verbs NICs of such a node are for management, or for storage. */
static bool note_other_kind(void)
{
	const struct nic_kind *kind;

	need_resources(machine_find_kind(setting_from_environment, &kind));

	if (kind->opt_in)
		note_for_node("the NICs are %s's, so nothing is pinned; "
			      "--provider %s "
			      "opts in, but see fi_affinity(1) on aws-ofi-nccl",
			      kind->provider, kind->provider);
	return kind->opt_in;
}

bool pin_all_stacks(struct pinning *pinning)
{
	struct invocation *invocation = pinning->invocation;
	struct reports reports = {0};
	struct plan plan;
	bool chose;

	if (!pinning->request.provider && note_other_kind())
		return true;
	pin_options(pinning);
	if (!invocation_read_machine(invocation)) {
		report_no_rdma_device(&reports, invocation->kind->provider);
		invocation_log(invocation, &reports);
		return false;
	}
	chose = invocation_plan(invocation, &plan) &&
		selection_make(&pinning->selection, &plan, invocation);

	/* These stacks' settings are for verbs NICs alone. */
	if (chose && !invocation->kind->opt_in) {
		pin_nccl(pinning);
		pin_ucx(pinning);
		pin_nvshmem(pinning);
	}
	if (chose)
		pin_plugin(pinning);
	selection_free(&pinning->selection);
	pinning->selection = (struct selection){0};
	plan_free(&plan);
	return chose;
}
