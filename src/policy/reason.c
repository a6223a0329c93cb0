/* SPDX-License-Identifier: BSD-2-Clause */
#include "policy/reason.h"

#define SAY(reason, ...)                                                       \
	text_append((reason)->text, sizeof((reason)->text), __VA_ARGS__)

/* More would not fit in a summary. */
#define SUMMARY_NICS 8

static const char *const distance_words[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = "same PCIe switch",
	[DISTANCE_HOST_BRIDGE] = "same host bridge",
	[DISTANCE_NUMA] = "same NUMA node",
	[DISTANCE_PACKAGE] = "same package",
	[DISTANCE_SYSTEM] = "same machine only",
	[DISTANCE_UNKNOWN] = "distance unknown",
};

static const char *const standing_words[STANDING_UNUSABLE] = {
	[STANDING_NO_GPUS] = "assigned to no GPU",
	[STANDING_FRONT_END] =
		"a front-end port: it alone has the default route",
	[STANDING_OTHER_MODEL] =
		"not of the model that most GPUs are nearest to",
	[STANDING_OTHER_LINK_LAYER] = "not on the node's main link layer",
	[STANDING_NOT_NAMED] = "not named in FI_VERBS_NIC_AFFINITY_NETWORK",
	[STANDING_SLOW] = "a quarter or less of the fastest NIC's speed",
	[STANDING_OTHER_ADDRESS] =
		"it lacks the kind of IP address that other ranks' NICs have",
	[STANDING_ON_GPU] = "it is a GPU's own port, not the host's",
	[STANDING_UNOFFERED] = "the provider does not offer it",
};

static const char *const pick_words[] = {
	[PICK_TO_SPREAD] = "to spread the GPUs",
	[PICK_BY_RANK] = "by local rank",
	[PICK_BY_BINDING] = "by the position of the process's CPUs",
	[PICK_BY_PID] = "by process id",
};

static const char *why_unusable(const struct nic *nic)
{
	if (!nic->up)
		return "its port is down";
	return nic->excluded ? "excluded by FI_VERBS_NIC_AFFINITY_EXCLUDE" :
			       "this process may not open it";
}

static void say_why_first(struct reason *reason, const struct plan *plan,
			  const struct order *order)
{
	size_t ties = 0;

	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		ties += order->ranks[i].merit == order->ranks[0].merit;
	if (order->pick == PICK_FOR_LOST_NIC)
		SAY(reason, "stands in for a nearer NIC that cannot be used");
	else if (ties > 1)
		SAY(reason, "chosen from %zu tied NICs %s", ties,
		    pick_words[order->pick]);
	else
		SAY(reason, "the best");
}

/* What sets the NIC behind the first one, or the first ahead of the rest. */
static void say_verdict(struct reason *reason, const struct plan *plan,
			const struct order *order, const struct rank *rank)
{
	const struct rank *first = order->ranks;

	if (rank->standing != STANDING_CANDIDATE)
		SAY(reason, "%s", standing_words[rank->standing]);
	else if (rank == first)
		say_why_first(reason, plan, order);
	else if (rank->own)
		SAY(reason, "its own too, as no other GPU needs it");
	else if (distance_compare(first->distance, rank->distance))
		SAY(reason, "farther than the first");
	else if (rank->merit != first->merit)
		SAY(reason, "slower than the first");
	else
		SAY(reason, "tied with the first");
}

static void say_distance(struct reason *reason, const struct rank *rank)
{
	SAY(reason, "%s", distance_words[rank->distance.kind]);
	if (rank->distance.steps)
		SAY(reason, ", %u step%s up", rank->distance.steps,
		    rank->distance.steps == 1 ? "" : "s");
}

static void say_map_line(struct reason *reason, const struct order *order,
			 const struct rank *rank)
{
	if (!rank->own)
		SAY(reason, "not on line %u of the map, so in name order",
		    order->map_line);
	else if (order->pick == PICK_FOR_ADDRESS)
		SAY(reason,
		    "from another line of the map, as no NIC on line %u has an "
		    "address",
		    order->map_line);
	else
		SAY(reason, "choice %u on line %u of the map", rank->own,
		    order->map_line);
}

struct reason order_reason(const struct plan *plan, const struct order *order,
			   size_t index)
{
	const struct rank *rank = &order->ranks[index];
	const struct nic *nic = rank->nic;
	struct reason reason = {""};

	if (rank->standing == STANDING_UNUSABLE) {
		SAY(&reason, "%s", why_unusable(nic));
	} else if (!rank_is_assignable(rank)) {
		SAY(&reason, "%s", standing_words[rank->standing]);
	} else if (order->map_line) {
		say_map_line(&reason, order, rank);
	} else {
		say_verdict(&reason, plan, order, rank);
		SAY(&reason, "; ");
		say_distance(&reason, rank);
		if (nic->data_direct != PCI_NONE && order->addr != PCI_NONE)
			SAY(&reason, ", by Data Direct at %s",
			    pci_text(nic->data_direct).text);
		if (nic_effective_mbps(nic) < nic_mbps(nic))
			SAY(&reason, "; its PCIe link carries only %s Gb/s",
			    decimal_text(nic_effective_mbps(nic) / 1000 * 1000)
				    .text);
	}
	settings_rename_in(reason.text, plan->input.config->settings.owner);
	return reason;
}

struct reason plan_summary(const struct plan *plan, int local_rank,
			   size_t limit)
{
	const struct order *order = plan ? plan->chosen : NULL;
	struct reason line = {""};
	size_t count;

	if (local_rank != UNKNOWN)
		SAY(&line, "rank %d, ", local_rank);
	if (!order || !order->own) {
		SAY(&line, "NICs in libfabric's own order");
		return line;
	}

	if (order->addr == PCI_NONE)
		SAY(&line, "cpu: ");
	else
		SAY(&line, "%s %s: ",
		    machine_gpu(plan->input.machine, order->addr) ? "GPU" :
								    "device",
		    pci_text(order->addr).text);
	count = order_kept(plan, order, limit ? limit : LIMIT_OWN);
	for (size_t i = 0; i < count && i < SUMMARY_NICS; i++)
		SAY(&line, "%s ", order->ranks[i].nic->name);
	if (count > SUMMARY_NICS)
		SAY(&line, "and %zu more ", count - SUMMARY_NICS);
	SAY(&line, "(");
	say_distance(&line, order->ranks);
	SAY(&line, ")");
	text_mask_controls(line.text);
	return line;
}
