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

static const char *const standing_words[DROP_UNUSABLE] = {
	[DROP_UNASSIGNED] = "assigned to no GPU",
	[DROP_FRONT_END] = "a front-end port: it alone has the default route",
	[DROP_OTHER_MODEL] = "not of the model that most GPUs are nearest to",
	[DROP_OTHER_LINK_LAYER] = "not on the node's main link layer",
	[DROP_NOT_NAMED] = "not named in FI_VERBS_NIC_AFFINITY_NETWORK",
	[DROP_SLOW] = "a quarter or less of the fastest NIC's speed",
	[DROP_OTHER_ADDRESS] =
		"it lacks the kind of IP address that other ranks' NICs have",
	[DROP_ON_GPU] = "it is a GPU's own port, not the host's",
	[DROP_NOT_IN_PROVIDER] = "the provider does not offer it",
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
			  const struct nic_ranking *ranking)
{
	size_t ties = 0;

	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		ties += ranking->candidates[i].tier ==
			ranking->candidates[0].tier;
	if (ranking->pick == PICK_FOR_LOST_NIC)
		SAY(reason, "stands in for a nearer NIC that cannot be used");
	else if (ties > 1)
		SAY(reason, "chosen from %zu tied NICs %s", ties,
		    pick_words[ranking->pick]);
	else
		SAY(reason, "the best");
}

/* What sets the NIC behind the first one, or the first ahead of the rest. */
static void say_verdict(struct reason *reason, const struct plan *plan,
			const struct nic_ranking *ranking,
			const struct nic_candidate *candidate)
{
	const struct nic_candidate *first = ranking->candidates;

	if (candidate->drop_reason != DROP_NONE)
		SAY(reason, "%s", standing_words[candidate->drop_reason]);
	else if (candidate == first)
		say_why_first(reason, plan, ranking);
	else if (candidate->assigned_place)
		SAY(reason, "its own too, as no other GPU needs it");
	else if (distance_compare(first->distance, candidate->distance))
		SAY(reason, "farther than the first");
	else if (candidate->tier != first->tier)
		SAY(reason, "slower than the first");
	else
		SAY(reason, "tied with the first");
}

static void say_distance(struct reason *reason,
			 const struct nic_candidate *candidate)
{
	SAY(reason, "%s", distance_words[candidate->distance.kind]);
	if (candidate->distance.steps)
		SAY(reason, ", %u step%s up", candidate->distance.steps,
		    candidate->distance.steps == 1 ? "" : "s");
}

static void say_map_line(struct reason *reason,
			 const struct nic_ranking *ranking,
			 const struct nic_candidate *candidate)
{
	if (!candidate->assigned_place)
		SAY(reason, "not on line %u of the map, so in name order",
		    ranking->map_line);
	else if (ranking->pick == PICK_FOR_ADDRESS)
		SAY(reason,
		    "from another line of the map, as no NIC on line %u has an "
		    "address",
		    ranking->map_line);
	else
		SAY(reason, "choice %u on line %u of the map",
		    candidate->assigned_place, ranking->map_line);
}

struct reason ranking_reason(const struct plan *plan,
			     const struct nic_ranking *ranking, size_t index)
{
	const struct nic_candidate *candidate = &ranking->candidates[index];
	const struct nic *nic = candidate->nic;
	struct reason reason = {""};

	if (candidate->drop_reason == DROP_UNUSABLE) {
		SAY(&reason, "%s", why_unusable(nic));
	} else if (!candidate_is_assignable(candidate)) {
		SAY(&reason, "%s", standing_words[candidate->drop_reason]);
	} else if (ranking->map_line) {
		say_map_line(&reason, ranking, candidate);
	} else {
		say_verdict(&reason, plan, ranking, candidate);
		SAY(&reason, "; ");
		say_distance(&reason, candidate);
		if (nic->data_direct != PCI_NONE && ranking->addr != PCI_NONE)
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
	const struct nic_ranking *ranking = plan ? plan->chosen : NULL;
	struct reason line = {""};
	size_t count;

	if (local_rank != UNKNOWN)
		SAY(&line, "rank %d, ", local_rank);
	if (!ranking || !ranking->assigned_count) {
		SAY(&line, "NICs in libfabric's own order");
		return line;
	}

	if (ranking->addr == PCI_NONE)
		SAY(&line, "cpu: ");
	else
		SAY(&line, "%s %s: ",
		    machine_gpu(plan->input.machine, ranking->addr) ? "GPU" :
								      "device",
		    pci_text(ranking->addr).text);
	count = ranking_count_kept(plan, ranking,
				   limit ? limit : LIMIT_ASSIGNED);
	for (size_t i = 0; i < count && i < SUMMARY_NICS; i++)
		SAY(&line, "%s ", ranking->candidates[i].nic->name);
	if (count > SUMMARY_NICS)
		SAY(&line, "and %zu more ", count - SUMMARY_NICS);
	SAY(&line, "(");
	say_distance(&line, ranking->candidates);
	SAY(&line, ")");
	text_mask_controls(line.text);
	return line;
}
