/* SPDX-License-Identifier: BSD-2-Clause */
/* NICs that fall short of the like cards beside the other GPUs. */
#include "check/check.h"
#include "policy/plan.h"

#define SLOW_REMEDY                                                            \
	"check its cable, its transceiver and its switch port's speed"

/* 0 where a setting has replaced the speed, or a dead member explains it. */
static uint64_t wire_mbps(const struct nic *nic)
{
	for (size_t i = 0; i < nic->bond.member_count; i++)
		if (!nic->bond.members[i].up)
			return 0;
	return nic->override_mbps ? 0 : nic_mbps(nic);
}

static bool are_peers(const struct nic *a, const struct nic *b)
{
	return a->model == b->model && a->link_layer == b->link_layer &&
	       a->bond.member_count == b->bond.member_count;
}

static bool is_slower(const struct nic *nic, const struct nic *peer)
{
	return are_peers(nic, peer) && wire_mbps(nic) &&
	       !is_as_fast(wire_mbps(nic), wire_mbps(peer));
}

static bool is_on_other_layer(const struct nic *nic, const struct nic *peer)
{
	return nic->model && nic->model == peer->model &&
	       nic->link_layer != peer->link_layer;
}

static void report_slow(json_t *list, const struct nic *nic,
			const struct nic *peer)
{
	add_finding(list, FINDING_SLOW_NIC, SLOW_REMEDY,
		    "%s runs at %s Gb/s, where %s runs at %s", nic->name,
		    decimal_text(nic_mbps(nic)).text, peer->name,
		    decimal_text(nic_mbps(peer)).text);
}

/* Where most are slow, that is how the site has cabled them. */
static void check_own(struct findings *findings, const struct machine *machine,
		      const bool *own, const struct nic *nic)
{
	const struct nic *example = NULL;
	size_t peers = 0, faster = 0;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *peer = &machine->nics[i];

		peers += own[i] && are_peers(nic, peer);
		if (own[i] && is_slower(nic, peer) && !faster++)
			example = peer;
	}
	if (example)
		report_slow(2 * faster >= peers ? findings->faults :
						  findings->notes,
			    nic, example);
}

typedef bool shortfall(const struct nic *nic, const struct nic *peer);

/*
 * A storage port is slower too.  But a NIC was meant for a GPU if most GPUs
 * have theirs at that distance, and this one goes farther, shares more or
 * has fewer.
 * Returns one of the other GPUs' NICs, or NULL.
 */
static const struct nic *find_better_served(const struct choices *choices,
					    const size_t *loads, size_t gpu,
					    const struct nic *nic,
					    shortfall *falls_short)
{
	const struct choice *row = &choices->rows[gpu];
	struct distance near = choice_candidate(choices, row, nic)->distance;
	int nearer = distance_compare(near, row->ranking->candidates->distance);
	const struct nic *example = NULL;
	size_t count = 0;

	if (nearer > 0 || !row_is_ours(choices, row))
		return NULL;
	for (size_t i = 0; i < choices->count; i++) {
		const struct nic_candidate *first =
			choices->rows[i].ranking->candidates;

		if (choices->rows[i].assigned_count &&
		    (nearer || loads[i] < loads[gpu] ||
		     choices->rows[i].assigned_count > row->assigned_count) &&
		    !distance_compare(first->distance, near) &&
		    falls_short(nic, first->nic) && !count++)
			example = first->nic;
	}
	return 2 * count > choices->count ? example : NULL;
}

static void check_passed_over(struct findings *findings,
			      const struct choices *choices,
			      const size_t *loads, const struct nic *nic)
{
	const char *rule = plan_verdict_on(&choices->plans->whole, nic)->rule;
	bool off_network = span_is(span_of(rule), "link-layer");

	if (span_is(span_of(rule), "named") ||
	    span_is(span_of(rule), "front-end"))
		return;
	for (size_t gpu = 0; gpu < choices->count; gpu++) {
		const struct nic *peer = find_better_served(
			choices, loads, gpu, nic,
			off_network ? is_on_other_layer : is_slower);

		if (!peer)
			continue;
		if (off_network)
			add_finding(findings->notes, FINDING_NIC_OFF_NETWORK,
				    "if it is meant for the GPU, set its "
				    "port's link type",
				    "%s sits where GPU %s would have its NIC, "
				    "but is %s, not %s",
				    nic->name,
				    pci_text(choices->rows[gpu].gpu->addr).text,
				    link_layer_names[nic->link_layer],
				    link_layer_names[peer->link_layer]);
		else
			report_slow(findings->faults, nic, peer);
		return;
	}
}

void check_speeds(struct findings *findings, const struct choices *choices)
{
	const struct machine *machine = choices->machine;
	bool *own = flag_assigned_nics(choices);
	size_t *loads;

	need_memory(ARRAY_NEW(loads, choices->count));
	for (size_t i = 0; i < choices->count; i++)
		loads[i] = count_rows_on(
			choices, choices->rows[i].ranking->candidates->nic);
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];

		if (own[nic - machine->nics])
			check_own(findings, machine, own, nic);
		else if (machine->gpu_count && nic_is_usable(nic) &&
			 !count_rows_on(choices, nic))
			check_passed_over(findings, choices, loads, nic);
	}
	free(loads);
	free(own);
}
