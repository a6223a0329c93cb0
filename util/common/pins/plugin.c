/* SPDX-License-Identifier: BSD-2-Clause */
/* Our own plugin, in the job's libfabric. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/libfabric.h"
#include "common/pins/stacks.h"
#include "policy/plan.h"

void pin_options(struct pinning *pinning)
{
	const struct invocation *invocation = pinning->invocation;

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *value =
			invocation->snapshot.config.settings.values[setting];
		char path[PATH_MAX];

		if (!invocation->options.settings[setting])
			continue;

		/* The job may change its directory. */
		if (value &&
		    (setting == SETTING_CONFIG ||
		     setting == SETTING_TOPOLOGY) &&
		    realpath(value, path))
			value = path;
		pins_impose(
			&pinning->pins,
			setting_variable(invocation->kind->provider, setting)
				.text,
			value ? value : "");
	}
}

static void pin_device(struct pins *pins, const struct selection *selection)
{
	const struct target *target = &selection->plan->target;
	char device[32] = "gpu:rank";
	struct pin *pin;

	/* The "pci:" spares the process libfabric's own, costly policies. */
	if (target->kind == TARGET_CPU)
		strcpy(device, "cpu");
	else if (!selection->may_start_workers && target->addr != PCI_NONE)
		snprintf(device, sizeof(device), "pci:%s",
			 pci_text(target->addr).text);

	pin = pins_set(
		pins,
		setting_variable(selection->plan->input.machine->provider,
				 SETTING_DEVICE)
			.text,
		device);
	pin->lasts = target->kind != TARGET_GPU_RANK;

	/* A device that is set is the one that the choice was made for. */
	pin->quiet = true;
}

/* The mark keeps the plugin from saying the same again. */
static void log_summary(struct pins *pins, const struct plan *plan)
{
	struct sentence line =
		plan_summary(plan, plan->input.process->local_rank,
			     plan->input.config->limit);

	log_line_to_stderr(line.text);
	pins_impose(pins, SUMMARY_VARIABLE, summary_digest(line.text).text);
}

static bool mpi_is_told_to_use_libfabric(void)
{
	static const char *const signs[][2] = {
		{"OMPI_MCA_pml", "cm"},
		{"OMPI_MCA_mtl", "ofi"},
		{"OMPI_MCA_btl", "ofi"},
		{"MPIR_CVAR_CH4_NETMOD", "ofi"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		struct span list = span_of(getenv(signs[i][0])), item;

		if (span_skip(&list, "^"))
			continue;
		while (span_next(&list, ",", &item))
			if (span_is(item, signs[i][1]))
				return true;
	}
	return false;
}

/* A limit that nobody asked for would hide a NIC that is opened by name. */
static void advise_mpi(const struct invocation *invocation)
{
	if (!mpi_is_told_to_use_libfabric())
		return;

	/* An opt-in provider attaches only once the job has our variables. */
	if (!invocation->kind->opt_in &&
	    !libfabric_has_plugin(invocation->kind->provider))
		note_for_node("libfabric has not loaded the plugin, so MPI "
			      "will choose its own NICs; put " PROVIDER_DIR
			      " in FI_PROVIDER_PATH");
	if (!invocation->snapshot.config.limit)
		note_for_node("MPI picks from all of libfabric's NICs, "
			      "whatever their order; add --limit 1");
}

void pin_plugin(struct pinning *pinning)
{
	const struct selection *selection = &pinning->selection;
	const struct plan *plan = selection->plan;

	if (!pinning->invocation->options.settings[SETTING_POLICY])
		pins_set(&pinning->pins,
			 setting_variable(plan->input.machine->provider,
					  SETTING_POLICY)
				 .text,
			 policy_names[plan->input.policy]);
	pin_device(&pinning->pins, selection);
	if (plan->input.config->verbose && !selection->for_workers)
		log_summary(&pinning->pins, plan);
	advise_mpi(pinning->invocation);
}
