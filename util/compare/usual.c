/* SPDX-License-Identifier: BSD-2-Clause */
/* The usual node is put together by votes.  A tie goes to the better. */
#include "compare/fleet.h"

/* More cards are better, and then names in PCI order, as drivers give them. */
static uint64_t layout_ballot(const struct member *member)
{
	const struct profile *profile = &member->file->profile;
	uint64_t in_order = 1;
	const char *last = "";
	uint32_t digest = 0;

	for (size_t i = 0; i < profile->count; i++) {
		const char *name = part_fixed_name(&profile->parts[i]);

		digest = digest_add(digest,
				    profile->parts[i].slot + text_hash(name));
		in_order += strverscmp(last, name) < 0;
		last = *name ? name : last;
	}
	return (uint64_t) profile->count << 48 | in_order << 32 | digest;
}

/* Only a node with the usual cards and facts tells how they are dealt. */
static uint64_t partners_ballot(const struct member *member)
{
	const struct profile *usual = member->match.usual,
			     *node = member->match.node;
	uint32_t digest = 0;

	if (node->knowledge != usual->knowledge ||
	    node->count != usual->count || member->match.in_place < node->count)
		return 0;
	for (size_t i = 0; i < node->count; i++) {
		for (size_t fact = 0; fact < MAX_FACTS; fact++)
			if (fact_differs(&usual->parts[i], &node->parts[i],
					 fact))
				return 0;
		digest = digest_add(digest, (uint32_t) node->parts[i].partner);
	}
	return (uint64_t) digest + 1;
}

/* Of the winners, the first that knows most; NULL if nobody votes. */
static const struct profile *elect(const struct kind *kind, uint64_t *ballots,
				   uint64_t (*ballot)(const struct member *))
{
	const struct profile *best = NULL;
	uint64_t winner;

	for (size_t i = 0; i < kind->count; i++)
		ballots[i] = ballot(&kind->members[i]);
	winner = vote(ballots, kind->count);
	for (size_t i = 0; winner && i < kind->count; i++) {
		const struct profile *node = &kind->members[i].file->profile;

		if ((!best || node->knowledge > best->knowledge) &&
		    ballot(&kind->members[i]) == winner)
			best = node;
	}
	return best;
}

/* The part is the usual one at that index, or with NO_PART the whole node. */
static void vote_on_facts(const struct kind *kind, uint64_t *ballots,
			  struct profile_part *usual, size_t at)
{
	const struct fact *facts = facts_of(usual->type);

	for (size_t fact = 0; facts[fact].field; fact++) {
		for (size_t i = 0; i < kind->count; i++) {
			const struct match *match = &kind->members[i].match;
			const struct profile_part *part =
				at == NO_PART ? &match->node->node :
						counterpart(match, at);

			ballots[i] = fact_merit(&facts[fact],
						part ? part->facts[fact] : 0);
		}
		usual->facts[fact] = fact_merit(
			&facts[fact], (uint32_t) vote(ballots, kind->count));
	}
}

void kind_find_usual(struct kind *kind)
{
	struct profile *usual = &kind->usual;
	const struct profile *dealt;
	uint64_t *ballots;

	need_memory(ARRAY_NEW(ballots, kind->count));
	*usual = *elect(kind, ballots, layout_ballot);
	usual->parts = need_memory(
		array_copy(usual->parts, usual->count, sizeof(*usual->parts)));
	for (size_t i = 0; i < kind->count; i++)
		kind->members[i].match =
			match_make(usual, &kind->members[i].file->profile);

	vote_on_facts(kind, ballots, &usual->node, NO_PART);
	for (size_t at = 0; at < usual->count; at++)
		vote_on_facts(kind, ballots, &usual->parts[at], at);
	dealt = elect(kind, ballots, partners_ballot);
	for (size_t at = 0; dealt && at < usual->count; at++)
		usual->parts[at].partner = dealt->parts[at].partner;
	free(ballots);
}
