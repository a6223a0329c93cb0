/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A large fleet gives a rail another subnet in each group of racks, so no rail
 * has one right subnet.  A node is held against a peer from its own group.
 */
#include "common/difference/difference.h"

const char *rail_at(const struct match *match, size_t place,
		    enum rail_sign sign)
{
	const struct profile_part *nic = counterpart(match, place);

	return nic && (!match->usual->gpu_count ||
		       match->usual->parts[place].partner != NO_PART) ?
		       nic->rails[sign] :
		       NULL;
}

static size_t find_place(const struct match *match, enum rail_sign sign,
			 const char *subnet)
{
	for (size_t place = 0; place < match->usual->count; place++)
		if (rail_at(match, place, sign) &&
		    !strcmp(rail_at(match, place, sign), subnet))
			return place;
	return NO_PART;
}

static bool are_near(const struct match *a, const struct match *b,
		     enum rail_sign sign)
{
	size_t known = 0, shared = 0;

	for (size_t place = 0; place < a->usual->count; place++) {
		const char *ours = rail_at(a, place, sign),
			   *theirs = rail_at(b, place, sign);

		known += ours && theirs;
		shared += ours && theirs && !strcmp(ours, theirs);
	}
	return 2 * shared >= known;
}

void differences_add_rails(struct match *match, const struct match *peer,
			   enum rail_sign sign, enum rails_trust trust)
{
	const struct profile *usual = match->usual;

	if (trust == TRUST_IF_NEAR && are_near(match, peer, sign))
		trust = TRUST_ALL;
	for (size_t place = 0; place < usual->count; place++) {
		const char *ours = rail_at(match, place, sign),
			   *theirs = rail_at(peer, place, sign);
		const struct profile_part *nic = &usual->parts[place];
		size_t home;

		if (!ours || !theirs || !strcmp(ours, theirs))
			continue;
		home = find_place(peer, sign, ours);
		if (home != NO_PART)
			difference_add(
				match, "other-rail", nic,
				sentence("%s is on %s, the others' rail for %s",
					 nic->name, ours,
					 usual->parts[home].name));
		else if (trust == TRUST_ALL)
			difference_add(match, "other-rail", nic,
				       sentence("%s is on %s, not %s",
						nic->name, ours, theirs));
	}
}
