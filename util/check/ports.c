/* SPDX-License-Identifier: BSD-2-Clause */
/* Ports of the job's network that are down or slow. */
#include "check/check.h"

/* One node cannot tell a dead last port from one that was never cabled. */
void check_network_is_up(struct audit *audit)
{
	add_reports(audit, REPORT_NETWORK_DOWN);
}

/* What a GPU may suffer for want of a NIC. */
enum loss {
	GOES_FARTHER = 1 << 0,
	SHARES = 1 << 1,
	SHARES_MORE = 1 << 2, /* than another GPU does */
	HAS_FEWER = 1 << 3,   /* NICs than most GPUs have */
};

/* Each GPU's, but for GOES_FARTHER.  The caller frees them. */
static unsigned int *list_losses(const struct audit *audit)
{
	const struct choice *rows = audit->choices.rows;
	size_t count = audit->machine->gpu_count, *loads;
	unsigned int *losses;

	need_memory(ARRAY_NEW(losses, count));
	need_memory(ARRAY_NEW(loads, count));
	for (size_t i = 0; i < count; i++)
		loads[i] = count_gpus_on(&audit->choices.plans->whole,
					 rows[i].ranking->candidates->nic);
	for (size_t i = 0; i < count; i++) {
		size_t richer = 0;

		for (size_t j = 0; j < count; j++) {
			richer +=
				rows[j].assigned_count > rows[i].assigned_count;
			if (rows[j].assigned_count && loads[j] < loads[i])
				losses[i] |= SHARES_MORE;
		}
		losses[i] |= (loads[i] > 1 ? SHARES : 0) |
			     (2 * richer > count ? HAS_FEWER : 0);
	}
	free(loads);
	return losses;
}

/* A GPU that suffers one of those losses without the NIC, or NULL. */
static const struct gpu *find_loser(const struct audit *audit,
				    const unsigned int *losses,
				    const struct nic *nic, unsigned int wanted)
{
	const struct gpu *loser = NULL;

	for (size_t i = 0; i < audit->machine->gpu_count; i++) {
		const struct choice *row = &audit->choices.rows[i];
		int order =
			distance_compare(choice_candidate(row, nic)->distance,
					 row->ranking->candidates->distance);

		if (order > 0 || !row_is_ours(audit, row))
			continue;
		if (order < 0 && wanted & GOES_FARTHER)
			return row->gpu;
		if (!loser && losses[i] & wanted)
			loser = row->gpu;
	}
	return loser;
}

/* A card's second port is often left without a cable. */
static bool card_serves_jobs(const struct audit *audit, const struct nic *nic)
{
	for (size_t i = 0; i < audit->machine->nic_count; i++) {
		const struct nic *other = &audit->machine->nics[i];

		if (other->up && nics_share_card(other, nic) &&
		    nic_is_for_jobs(audit, other))
			return true;
	}
	return false;
}

/*
 * A card that the rules leave out most likely came with the server, unless its
 * GPU is worse off than the others: then it replaced one of another model.
 */
void check_down(struct audit *audit)
{
	struct sentence remedy =
		sentence("check its cable and its switch port; if it is "
			 "unused, name it in %s",
			 variable_of(audit, SETTING_EXCLUDE).text);
	unsigned int *losses = list_losses(audit);

	for_each_nic(nic, &audit->choices) {
		bool is_for_jobs = nic_is_for_jobs(audit, nic);
		unsigned int wanted = GOES_FARTHER;
		const struct gpu *gpu;

		if (nic->up || nic->excluded || nic->inaccessible ||
		    machine_gpu(audit->machine, nic->addr) ||
		    (!is_for_jobs && audit->settings->values[SETTING_NETWORK]))
			continue;
		if (is_for_jobs)
			wanted |= SHARES | HAS_FEWER;
		if (card_serves_jobs(audit, nic))
			wanted &= HAS_FEWER;
		gpu = find_loser(audit, losses, nic, wanted);
		if (!gpu)
			continue;
		is_for_jobs |=
			(losses[gpu - audit->machine->gpus] & SHARES_MORE) != 0;
		add_finding(audit, !is_for_jobs, remedy.text,
			    "%s, a nearest NIC of GPU %s, is down%s", nic->name,
			    pci_text(gpu->addr).text,
			    is_for_jobs ? "" : ", and taken to be unused");
	}
	free(losses);
}

/* 0 where a setting has replaced the speed, or a bond's fault explains it. */
static uint64_t wire_mbps(const struct nic *nic)
{
	if (nic->override_mbps || !bond_is_whole(&nic->bond))
		return 0;
	return nic_mbps(nic);
}

static void check_speed_of(struct audit *audit, const unsigned int *losses,
			   const struct nic *nic)
{
	static const char remedy[] =
		"check the cable, the transceiver and the switch port's speed";
	const struct nic *faster = NULL;
	size_t peer_count = 0, faster_count = 0;
	bool is_assigned = nic_is_assigned(audit, nic), is_missed;

	for_each_nic(peer, &audit->choices) {
		if (!nic_is_assigned(audit, peer) ||
		    peer->model != nic->model ||
		    peer->link_layer != nic->link_layer ||
		    peer->bond.member_count != nic->bond.member_count)
			continue;
		peer_count++;
		if (!is_as_fast(wire_mbps(nic), wire_mbps(peer)) &&
		    !faster_count++)
			faster = peer;
	}
	if (!faster)
		return;

	/* A slower card that leaves no GPU worse off may be for storage. */
	is_missed = is_assigned ||
		    find_loser(audit, losses, nic,
			       GOES_FARTHER | SHARES_MORE | HAS_FEWER);

	/* One card may have been given a better cable than the site's usual. */
	if (is_assigned && faster_count == 1 && peer_count > 2)
		add_finding(audit, true, remedy,
			    "%s alone runs at %s Gb/s, and its like at %s",
			    faster->name, decimal_text(nic_mbps(faster)).text,
			    decimal_text(nic_mbps(nic)).text);
	else
		add_finding(audit,
			    !is_missed ||
				    plan_verdict_on(&audit->automatic, nic)
					    ->unsettled,
			    remedy, "%s runs at %s Gb/s, where %s runs at %s",
			    nic->name, decimal_text(nic_mbps(nic)).text,
			    faster->name, decimal_text(nic_mbps(faster)).text);
}

void check_speeds(struct audit *audit)
{
	unsigned int *losses = list_losses(audit);

	for_each_nic(nic, &audit->choices)
		if (nic->up && wire_mbps(nic) && nic_is_for_jobs(audit, nic))
			check_speed_of(audit, losses, nic);
	free(losses);
}
