/* SPDX-License-Identifier: BSD-2-Clause */
/* Running the checks, and what several of them ask. */
#include "check/check.h"
#include "common/difference/difference.h"

#define CHECK_ROW(id, severity, run, needs)                                    \
	{id, SEVERITY_##severity, NEEDS_##needs, run},
static const struct check checks[] = {CHECKS(CHECK_ROW)};

void check_ignored_ids(const struct options *options)
{
	struct span rest = span_of(option_value(options, "ignore")), id;

	while (span_next(&rest, ", ", &id)) {
		struct sentence word = sentence("%.*s", SPAN_ARG(id));
		bool exists = difference_kind(word.text);

		for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
			exists |= span_is(id, checks[i].id);
		if (!exists)
			errx(EXIT_USAGE,
			     "no finding has the id \"%s\"; fi_affinity(1) "
			     "lists them",
			     printable(word.text).text);
	}
}

void add_finding(struct audit *audit, bool is_excused, const char *remedy,
		 const char *fmt, ...)
{
	const char *ignored =
		option_value(&audit->invocation->options, "ignore");
	const struct check *check = audit->check;
	char problem[1024];
	va_list args;

	for (struct span rest = span_of(ignored), id;
	     span_next(&rest, ", ", &id);)
		if (span_is(id, check->id))
			return;
	va_start(args, fmt);
	vsnprintf(problem, sizeof(problem), fmt, args);
	va_end(args);
	if (json_count(audit->problems, problem) > 1)
		return;
	json_append(
		audit->findings[is_excused ? SEVERITY_NOTE : check->severity],
		json_pack("{s:s, s:o, s:o}", "id", check->id, "problem",
			  json_of_name(problem), "remedy",
			  json_of_name(remedy)));
}

void add_reports(struct audit *audit, enum report_id id)
{
	for (size_t i = 0; i < audit->reports.count; i++)
		if (audit->reports.items[i].id == id)
			add_finding(audit, false,
				    audit->reports.items[i].remedy, "%s",
				    audit->reports.items[i].cause);
}

struct setting_variable variable_of(const struct audit *audit,
				    enum setting setting)
{
	return setting_variable(audit->settings->provider, setting);
}

/* A container is given some NICs, and only for its own GPUs. */
bool row_is_ours(const struct audit *audit, const struct choice *row)
{
	return row->gpu && row->assigned_count &&
	       (row->number != UNKNOWN ||
		!machine_has_hidden_nic(audit->machine));
}

bool nic_is_assigned(const struct audit *audit, const struct nic *nic)
{
	return audit->assigned[nic - audit->machine->nics];
}

bool nic_is_for_jobs(const struct audit *audit, const struct nic *nic)
{
	return nic_is_assigned(audit, nic) ||
	       (!nic->excluded && !nic->inaccessible &&
		!plan_verdict_on(&audit->automatic, nic)->rule);
}

size_t count_gpus_on(const struct plan *plan, const struct nic *nic)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->input.machine->gpu_count; i++)
		count += plan->rankings[i].assigned_count &&
			 !plan->rankings[i].in_other_pod &&
			 nics_share_phys_port(plan->rankings[i].candidates->nic,
					      nic);
	return count;
}

void names_add(struct names *names, const char *name)
{
	if (++names->count <= NAMES_SHOWN) {
		text_append(names->text, sizeof(names->text), "%s%s",
			    names->count > 1 ? ", " : "", name);
		names->shown_length = strlen(names->text);
		return;
	}
	names->text[names->shown_length] = '\0';
	text_append(names->text, sizeof(names->text), " and %zu more",
		    names->count - NAMES_SHOWN);
}

static void keep_report(void *arg, const struct report *report)
{
	struct reports *reports = arg;

	APPEND(reports->items, reports->count) = *report;
}

static void make_plans(struct audit *audit)
{
	const struct choices *choices = &audit->choices;
	const struct target cpus = {.kind = TARGET_CPU, .addr = PCI_NONE};
	struct plan_input input = snapshot_input(&audit->invocation->snapshot);

	choices_make(&audit->choices, audit->invocation);
	input.policy = POLICY_AUTO;
	input.target = audit->machine->gpu_count ? NULL : &cpus;
	need_resources(plan_make(&audit->automatic, input));

	need_memory(ARRAY_NEW(audit->assigned, audit->machine->nic_count));
	for_each_row(row, choices)
		if (!row->gpu || row_is_ours(audit, row))
			for (size_t i = 0; i < row->assigned_count; i++)
				audit->assigned[row->ranking->candidates[i]
							.nic -
						audit->machine->nics] = true;
}

void audit_run(struct audit *audit, struct invocation *invocation)
{
	unsigned int has = invocation->capture ? 0 : NEEDS_LIVE;

	*audit = (struct audit){
		.invocation = invocation,
		.settings = &invocation->snapshot.config.settings,
		.machine = &invocation->snapshot.machine,
		.findings = {json_array(), json_array()},
		.problems = json_object(),
	};
	audit->in_force = in_force_new(audit);
	invocation->logger.write = keep_report;
	invocation->logger.arg = &audit->reports;
	if (invocation_read_machine(invocation))
		make_plans(audit);
	if (machine_has_usable_nic(audit->machine))
		has |= NEEDS_PLAN;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		audit->check = &checks[i];
		if (!(checks[i].needs & ~has))
			checks[i].run(audit);
	}
}

void audit_free(struct audit *audit)
{
	json_decref(audit->in_force);
	json_decref(audit->findings[SEVERITY_FAULT]);
	json_decref(audit->findings[SEVERITY_NOTE]);
	json_decref(audit->problems);
	reports_free(&audit->reports);
	free(audit->assigned);
	plan_free(&audit->automatic);
	choices_free(&audit->choices);
}
