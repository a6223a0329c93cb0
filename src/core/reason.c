/* SPDX-License-Identifier: BSD-2-Clause */
#include "core/reason.h"

#define APPEND(reason, ...)                                                    \
	text_append((reason)->text, sizeof((reason)->text), __VA_ARGS__)

/* More would not fit in a summary. */
#define SUMMARY_NICS 8

static const char *const distance_words[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = "under a shared PCIe switch",
	[DISTANCE_HOST_BRIDGE] = "same host bridge",
	[DISTANCE_NUMA] = "same NUMA node",
	[DISTANCE_PACKAGE] = "another NUMA node of its socket",
	[DISTANCE_SYSTEM] = "another socket, or not known to be nearer",
	[DISTANCE_UNKNOWN] = "distance unknown",
};

static const char *const drop_words[DROP_UNUSABLE] = {
	[DROP_UNASSIGNED] = "assigned to no GPU",
	[DROP_SLOW] = "a quarter or less of the network's best speed",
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

static void append_why_first(struct sentence *reason, const struct plan *plan,
			     const struct nic_ranking *ranking)
{
	size_t ties = 0;

	for (size_t i = 0; i < plan->input.machine->nic_count; i++)
		ties += ranking->candidates[i].tier ==
			ranking->candidates[0].tier;
	if (ranking->pick == PICK_FOR_LOST_NIC)
		APPEND(reason,
		       "stands in for a nearer NIC that cannot be used");
	else if (ties > 1)
		APPEND(reason, "chosen from %zu tied NICs %s", ties,
		       pick_words[ranking->pick]);
	else
		APPEND(reason, "the best");
}

/* What sets the NIC behind the first one, or the first ahead of the rest. */
static void append_verdict(struct sentence *reason, const struct plan *plan,
			   const struct nic_ranking *ranking,
			   const struct nic_candidate *candidate)
{
	const struct nic_candidate *first = ranking->candidates;

	if (candidate->drop_reason == DROP_OFF_NETWORK)
		APPEND(reason, "dropped by the rule %s: %s",
		       plan_verdict_on(plan, candidate->nic)->rule,
		       plan_verdict_on(plan, candidate->nic)->reason);
	else if (candidate->drop_reason != DROP_NONE)
		APPEND(reason, "%s", drop_words[candidate->drop_reason]);
	else if (candidate == first)
		append_why_first(reason, plan, ranking);
	else if (candidate->assigned_place)
		APPEND(reason, "its own too, as no other GPU needs it");
	else if (distance_compare(first->distance, candidate->distance))
		APPEND(reason, "farther than the first");
	else if (candidate->tier != first->tier)
		APPEND(reason, "slower than the first");
	else
		APPEND(reason, "tied with the first");
}

static void append_distance(struct sentence *reason,
			    const struct nic_candidate *candidate)
{
	APPEND(reason, "%s", distance_words[candidate->distance.kind]);
	if (candidate->distance.steps)
		APPEND(reason, ", %u step%s up", candidate->distance.steps,
		       candidate->distance.steps == 1 ? "" : "s");
}

static void append_map_line(struct sentence *reason,
			    const struct nic_ranking *ranking,
			    const struct nic_candidate *candidate)
{
	if (!candidate->assigned_place)
		APPEND(reason, "not on line %u of the map, so in name order",
		       ranking->map_line);
	else if (ranking->pick == PICK_FOR_ADDRESS)
		APPEND(reason,
		       "from another line of the map, as no NIC on line %u has "
		       "an "
		       "address",
		       ranking->map_line);
	else
		APPEND(reason, "choice %u on line %u of the map",
		       candidate->assigned_place, ranking->map_line);
}

struct sentence ranking_reason(const struct plan *plan,
			       const struct nic_ranking *ranking, size_t index)
{
	const struct nic_candidate *candidate = &ranking->candidates[index];
	const struct nic *nic = candidate->nic;
	struct sentence reason = {""};

	if (!nic->up) {
		APPEND(&reason, "its port is down");
	} else if (nic->excluded) {
		APPEND(&reason, "excluded by %s",
		       setting_source(&plan->input.config->settings,
				      SETTING_EXCLUDE)
			       .text);
	} else if (nic->inaccessible) {
		APPEND(&reason, "this process may not open it");
	} else if (!candidate_is_assignable(candidate)) {
		APPEND(&reason, "%s", drop_words[candidate->drop_reason]);
	} else if (ranking->map_line) {
		append_map_line(&reason, ranking, candidate);
	} else {
		append_verdict(&reason, plan, ranking, candidate);
		APPEND(&reason, "; ");
		append_distance(&reason, candidate);
		if (nic->data_direct != PCI_NONE && ranking->addr != PCI_NONE)
			APPEND(&reason, ", by Data Direct at %s",
			       pci_text(nic->data_direct).text);
		if (nic_effective_mbps(nic) < nic_mbps(nic))
			APPEND(&reason, "; its PCIe link carries only %s Gb/s",
			       decimal_text(nic_effective_mbps(nic) / 1000 *
					    1000)
				       .text);
	}

	return reason;
}

struct sentence speed_reason(const struct config *config, const struct nic *nic)
{
	static const char *const origins[] = {
		[SPEED_BOND] = "the bond's speed",
		[SPEED_INTERFACE] =
			"the interface's speed, as the port's rate is false",
		[SPEED_PORT] = "the port's rate",
		[SPEED_UNKNOWN] = "verbs, as sysfs has no rate",
	};
	enum speed_source source = nic_speed_source(nic);

	if (source == SPEED_OVERRIDE)
		return setting_source(&config->settings, SETTING_SPEED);
	if (source == SPEED_PORT && nic->bond.name[0])
		return sentence("%s, as its bond %s", origins[source],
				nic->bond.shared ? "spans other RDMA devices" :
						   "reports no speed");
	return sentence("%s", origins[source]);
}

struct sentence plan_summary(const struct plan *plan, int local_rank,
			     size_t limit)
{
	const struct nic_ranking *ranking = plan ? plan->chosen : NULL;
	struct sentence line = {""};
	size_t count;

	if (local_rank != UNKNOWN)
		APPEND(&line, "rank %d, ", local_rank);
	if (!ranking || !ranking->assigned_count) {
		APPEND(&line, "NICs in libfabric's own order");
		return line;
	}

	if (plan_stands_aside(plan, NULL)) {
		APPEND(&line, "one list for all ranks, as the rails are apart");
		return line;
	}

	if (ranking->addr == PCI_NONE)
		APPEND(&line, "cpu: ");
	else
		APPEND(&line, "%s %s: ",
		       machine_gpu(plan->input.machine, ranking->addr) ?
			       "GPU" :
			       "device",
		       pci_text(ranking->addr).text);
	count = ranking_count_kept(plan, ranking,
				   limit ? limit : LIMIT_ASSIGNED);
	for (size_t i = 0; i < count && i < SUMMARY_NICS; i++)
		APPEND(&line, "%s ", ranking->candidates[i].nic->name);
	if (count > SUMMARY_NICS)
		APPEND(&line, "and %zu more ", count - SUMMARY_NICS);
	APPEND(&line, "(");
	append_distance(&line, ranking->candidates);
	APPEND(&line, ")");
	text_mask_controls(line.text);
	return line;
}
