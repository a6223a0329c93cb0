/* SPDX-License-Identifier: BSD-2-Clause */
/* Bonds that carry less than they should.  One that no job uses is a note. */
#include "check/check.h"

static struct sentence bond_text(const struct nic *nic)
{
	return nic->bond.shared ?
		       sentence("%s", nic->bond.name) :
		       sentence("%s (%s)", nic->bond.name, nic->name);
}

void check_members(struct audit *audit)
{
	for_each_nic(nic, &audit->choices)
		for (size_t j = 0; j < nic->bond.member_count; j++)
			if (!nic->bond.members[j].up && !nic->excluded)
				add_finding(audit, !nic_is_for_jobs(audit, nic),
					    "check that member's cable and its "
					    "switch port",
					    "%s, a member of %s, is down",
					    nic->bond.members[j].name,
					    bond_text(nic).text);
}

/* A member outside the active aggregator is up, but carries nothing. */
static uint64_t unused_mbps(const struct bond *bond)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < bond->member_count; i++)
		sum += bond->members[i].up ? bond->members[i].mbps : 0;
	return bond->is_802_3ad && bond->mbps && bond->mbps < sum ?
		       sum - bond->mbps :
		       0;
}

bool bond_is_whole(const struct bond *bond)
{
	return count_members_up(bond) == bond->member_count &&
	       !unused_mbps(bond);
}

void check_aggregation(struct audit *audit)
{
	for_each_nic(nic, &audit->choices) {
		const struct bond *bond = &nic->bond;

		if (unused_mbps(bond) && !nic->excluded)
			add_finding(audit, !nic_is_for_jobs(audit, nic),
				    "put its members' switch ports in one LACP "
				    "group; /proc/net/bonding has each one's "
				    "aggregator",
				    "%s runs at %s Gb/s, where its members add "
				    "up to %s",
				    bond_text(nic).text,
				    decimal_text(bond->mbps).text,
				    decimal_text(bond->mbps + unused_mbps(bond))
					    .text);
	}
}
