/* SPDX-License-Identifier: BSD-2-Clause */
/* A capture: it is refused with a cause, or every command can use it. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "check/check.h"
#include "common/difference/difference.h"
#include "fuzz.h"
#include "policy/plan.h"
#include "show/show.h"

static void check_rows(const struct choices *choices)
{
	for (size_t i = 0; i < choices->count; i++) {
		const struct choice *row = &choices->rows[i];

		EXPECT(row->ranking->in_other_pod ||
		       (row->assigned_count &&
			nic_is_usable(choice_first(row))));
	}
}

static void use_machine(void)
{
	struct invocation invocation = {
		.options = {.command = command_find("check")},
		.capture = "-",
		.kind = nic_kind_find(machine->provider),
		.snapshot = {.machine = *machine, .process = *process}};
	struct audit audit;

	invocation.snapshot.config.settings.provider = machine->provider;
	audit_run(&audit, &invocation);
	check_rows(&audit.choices);
	show_tables(&audit.choices, true);
	show_json(&audit.choices);
	show_dot(&audit.choices);
	print_metrics(&audit);
	audit_free(&audit);
	config_free(&invocation.snapshot.config);

	EXPECT(!decide_for_list("auto", "cpu"));
	expect_no_fault(fault_in_plan());
}

static void compare_with_itself(void)
{
	struct profile profile;
	struct match match;

	profile_make(&profile, machine);
	match = match_make(&profile, &profile);
	differences_find(&match);
	EXPECT(match_is_of_a_kind(&match) &&
	       !json_array_size(match.differences));
	match_free(&match);
	profile_free(&profile);
}

static bool has_assignable_nic(void)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_is_usable(&machine->nics[i]) &&
		    !machine->nics[i].not_in_provider)
			return true;
	return false;
}

void fuzz_one(struct span input)
{
	struct file_text text = {malloc(input.len + 1), input.len};
	struct capture_error error = {0};
	static bool silenced;
	int ret;

	if (!silenced)
		silenced = freopen("/dev/null", "w", stdout);
	memcpy(need_memory(text.data), input.text, input.len);
	ret = capture_parse(&text, machine, process, &error);
	EXPECT(ret == (error.text[0] ? -FI_EINVAL : 0));
	if (!ret) {
		compare_with_itself();
		free(capture_text(machine, process, true));
	}
	if (!ret && has_assignable_nic())
		use_machine();
	free(text.data);
}
