/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pins.h"
#include "policy/policy.h"
#include "policy/reason.h"
#include "read/tasks.h"

/* The NICs that the process and its children are to use. */
struct selection {
	const struct nic **nics;
	size_t count;
	const struct nic *first; /* NULL if its GPUs differ in that */
	struct target target;
	bool for_workers; /* each of them is to resolve gpu:rank itself */
};

static void select_nic(struct selection *selection, const struct nic *nic)
{
	for (size_t i = 0; i < selection->count; i++)
		if (selection->nics[i] == nic)
			return;
	selection->nics[selection->count++] = nic;
}

static bool select_for(struct selection *selection, const struct plan *plan,
		       const struct order *order)
{
	size_t limit = plan->input.config->limit;
	size_t count = order_kept(plan, order, limit ? limit : 1);

	if (!count)
		return false;
	if (!selection->count)
		selection->first = order->ranks[0].nic;
	else if (selection->first != order->ranks[0].nic)
		selection->first = NULL;
	for (size_t i = 0; i < count; i++)
		select_nic(selection, order->ranks[i].nic);
	return true;
}

static bool select_nics(struct selection *selection,
			struct invocation *invocation, const struct plan *plan)
{
	const struct process *process = plan->input.process;

	selection->target = plan->target;
	selection->for_workers = plan->target.kind == TARGET_GPU_RANK &&
				 task_has_several_gpus(process->gpu_count);
	if (!selection->for_workers)
		return select_for(selection, plan, plan->chosen);

	for (size_t i = 0; i < process->gpu_count; i++) {
		const struct order *order =
			plan_order_of(plan, process->gpus[i]);

		if (order)
			say_reports(&invocation->voice, &order->reports);
		if (!order || !select_for(selection, plan, order))
			return false;
	}
	return true;
}

static struct pin *set_pin(struct pins *pins, const char *variable,
			   const char *value)
{
	struct pin *pin = pins->items;

	while (pin->variable && strcmp(pin->variable, variable) != 0)
		pin++;
	pins->count += !pin->variable;
	free(pin->value);
	pin->variable = variable;
	pin->value = value ? need_memory(strdup(value)) : NULL;
	return pin;
}

static void add_list(struct pins *pins, const char *variable,
		     const char *prefix, const struct nic *const *nics,
		     size_t count)
{
	struct pin *pin = set_pin(pins, variable, NULL);
	size_t size;
	FILE *list = need_memory(open_memstream(&pin->value, &size));

	for (size_t i = 0; i < count; i++)
		fprintf(list, "%s%s:%d", i ? "," : prefix, nics[i]->name,
			nics[i]->port);
	fclose(list);
	need_memory(pin->value);
}

static void pin_other_stacks(struct pins *pins, const struct selection *chosen)
{
	const struct nic *first = chosen->first;
	uint64_t mbps = nic_mbps(chosen->nics[0]);

	/* Without the "=", NCCL would take mlx5_1 to mean mlx5_10 too. */
	add_list(pins, "NCCL_IB_HCA", "=", chosen->nics, chosen->count);
	add_list(pins, "UCX_NET_DEVICES", "", chosen->nics, chosen->count);

	/* Mapping by PE number would give DeepEP's every process the first. */
	add_list(pins, "NVSHMEM_HCA_LIST", "", chosen->nics,
		 first ? 1 : chosen->count);
	set_pin(pins, "NVSHMEM_ENABLE_NIC_PE_MAPPING", first ? "1" : NULL);
	set_pin(pins, "EP_NIC_NAME", first ? first->name : NULL);

	for (size_t i = 1; !first && i < chosen->count; i++)
		if (nic_mbps(chosen->nics[i]) < mbps)
			mbps = nic_mbps(chosen->nics[i]);
	set_pin(pins, "EP_OVERRIDE_RDMA_GBS",
		mbps ? decimal_text(mbps / 8).text : NULL);
}

/* NCCL may fail to build its rings if a node's ranks see different NICs. */
static void pin_nccl_per_node(struct pins *pins, const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	struct selection all = {0};

	need_memory(ARRAY_NEW(all.nics, machine->nic_count));
	for (size_t i = 0; i < machine->gpu_count; i++)
		if (!plan->orders[i].in_other_pod)
			select_for(&all, plan, &plan->orders[i]);
	if (all.count)
		add_list(pins, "NCCL_IB_HCA", "=", all.nics, all.count);
	free(all.nics);
}

/* What a flag asked for, the command must be told too. */
static void pin_options(struct pins *pins, const struct invocation *invocation)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *value =
			invocation->snapshot.config.settings.values[setting];
		char path[PATH_MAX];

		if (!invocation->options.settings[setting])
			continue;

		/* It may change its directory. */
		if (value &&
		    (setting == SETTING_CONFIG ||
		     setting == SETTING_TOPOLOGY) &&
		    realpath(value, path))
			value = path;
		set_pin(pins, setting_names[setting].variable,
			value ? value : "")
			->from_option = true;
	}
}

static void pin_plugin(struct pins *pins, const struct invocation *invocation,
		       const struct policy *policy,
		       const struct selection *chosen)
{
	char device[32] = "gpu:rank";

	/* The "pci:" spares the process libfabric's own, costly policies. */
	if (chosen->target.kind == TARGET_CPU)
		strcpy(device, "cpu");
	else if (!chosen->for_workers && chosen->target.addr != PCI_NONE)
		snprintf(device, sizeof(device), "pci:%s",
			 pci_text(chosen->target.addr).text);

	if (!invocation->options.settings[SETTING_POLICY])
		set_pin(pins, setting_names[SETTING_POLICY].variable,
			policy->name);
	set_pin(pins, setting_names[SETTING_DEVICE].variable, device);
}

/* The mark keeps the plugin from saying the same again. */
static void say_summary(struct pins *pins, const struct plan *plan)
{
	struct reason line = plan_summary(plan, plan->input.process->local_rank,
					  plan->input.config->limit);

	say_line_on_stderr(line.text);
	set_pin(pins, SUMMARY_VARIABLE, summary_mark(line.text).text)
		->from_option = true;
}

bool pins_make(struct pins *pins, struct invocation *invocation)
{
	struct selection chosen = {0};
	struct reports reports = {0};
	struct plan plan;
	bool made;

	*pins = (struct pins){0};
	pin_options(pins, invocation);
	if (!invocation_read_machine(invocation)) {
		report_no_rdma_device(&reports);
		invocation_say(invocation, &reports);
		return false;
	}
	need_memory(
		ARRAY_NEW(chosen.nics, invocation->snapshot.machine.nic_count));
	made = invocation_plan(invocation, &plan) &&
	       select_nics(&chosen, invocation, &plan) && chosen.count;
	if (made) {
		pin_other_stacks(pins, &chosen);
		if (option_value(&invocation->options, "nccl-per-node"))
			pin_nccl_per_node(pins, &plan);
		pin_plugin(pins, invocation, plan.input.policy, &chosen);
		pins->follows_rank = chosen.target.kind == TARGET_GPU_RANK;
		if (plan.input.config->verbose && !chosen.for_workers)
			say_summary(pins, &plan);
	}
	plan_free(&plan);
	free(chosen.nics);
	return made;
}

void pins_free(struct pins *pins)
{
	for (size_t i = 0; i < pins->count; i++)
		free(pins->items[i].value);
}
