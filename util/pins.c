/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "node/process.h"
#include "pins.h"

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

static bool select_for(struct selection *selection, struct context *context,
		       const struct policy *policy, const struct target *target)
{
	size_t limit = context_limit(context);
	struct ranking ranking;

	if (unless_out_of_memory(context_decide(context, policy, &context->node,
						target, &ranking)))
		return false;
	if (!selection->count)
		selection->first = ranking.ranks[0].nic;
	else if (selection->first != ranking.ranks[0].nic)
		selection->first = NULL;

	for (size_t i = 0;
	     i < (limit ? limit : 1) && i < context->node.nic_count; i++)
		if (nic_is_usable(ranking.ranks[i].nic))
			select_nic(selection, ranking.ranks[i].nic);
	ranking_free(&ranking);
	return true;
}

static bool select_nics(struct selection *selection, struct context *context,
			const struct policy *policy)
{
	const struct numbering *numbering = &context->node.numbering;
	struct target *target = &selection->target;

	if (unless_out_of_memory(context_prepare(context, policy)) ||
	    unless_out_of_memory(
		    context_resolve(context, context_target(context), target)))
		return false;

	selection->for_workers = target->kind == TARGET_GPU_RANK &&
				 process_has_several_gpus(numbering->count);
	if (!selection->for_workers)
		return select_for(selection, context, policy, target);

	for (size_t i = 0; i < numbering->count; i++) {
		target->addr = numbering->gpus[i];
		if (!select_for(selection, context, policy, target))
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
static void pin_nccl_per_node(struct pins *pins, struct context *context,
			      const struct policy *policy)
{
	const struct node *node = &context->node;
	struct selection all = {.nics = need_memory(calloc(node->nic_count,
							   sizeof(*all.nics)))};

	for (size_t i = 0; i < node->gpu_count; i++)
		select_for(&all, context, policy,
			   &(struct target){.kind = TARGET_PCI,
					    .addr = node->gpus[i].addr});
	if (all.count)
		add_list(pins, "NCCL_IB_HCA", "=", all.nics, all.count);
	free(all.nics);
}

/* What a flag asked for, the command must be told too. */
static void pin_options(struct pins *pins, const struct inquiry *inquiry)
{
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		const char *value = inquiry->context.settings.values[setting];
		char path[PATH_MAX];

		if (!inquiry->options.settings[setting])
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

static void pin_plugin(struct pins *pins, const struct inquiry *inquiry,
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

	if (!inquiry->options.settings[SETTING_POLICY])
		set_pin(pins, setting_names[SETTING_POLICY].variable,
			policy->name);
	set_pin(pins, setting_names[SETTING_DEVICE].variable, device);
}

bool pins_make(struct pins *pins, struct inquiry *inquiry)
{
	struct context *context = &inquiry->context;
	struct selection chosen = {0};
	const struct policy *policy;
	bool made;

	*pins = (struct pins){0};
	pin_options(pins, inquiry);
	if (!inquiry_read_node(inquiry)) {
		report_line(&context->report, REPORT_WARN_JOB, NO_RDMA_DEVICE);
		return false;
	}
	chosen.nics = need_memory(
		calloc(context->node.nic_count, sizeof(*chosen.nics)));
	policy = context_ranking_policy(context);
	made = policy && select_nics(&chosen, context, policy) && chosen.count;
	if (made) {
		pin_other_stacks(pins, &chosen);
		if (inquiry->options.flags & OPTION_NCCL_PER_NODE)
			pin_nccl_per_node(pins, context, policy);
		pin_plugin(pins, inquiry, policy, &chosen);
		pins->follows_rank = chosen.target.kind == TARGET_GPU_RANK;
	}
	free(chosen.nics);
	return made;
}

void pins_free(struct pins *pins)
{
	for (size_t i = 0; i < pins->count; i++)
		free(pins->items[i].value);
}
