/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A missing card can shift the bus numbers and the names of all that follow it,
 * but not their order or their slots.  So the two lists are aligned as diff
 * aligns lines, and addresses and names only break ties.
 */
#include <sys/param.h>

#include "common/difference/difference.h"

/* One more pair outweighs the tie-breakers of all the others. */
#define PAIR_SCORE (1 << 16)

#define PORTS_OF_A_CARD 2

static bool have_one_name(const struct profile_part *a,
			  const struct profile_part *b)
{
	return !strcmp(a->name, b->name) && *part_fixed_name(a);
}

static bool may_be_one_model(const struct profile_part *a,
			     const struct profile_part *b)
{
	return !part_model(a) || !part_model(b) ||
	       part_model(a) == part_model(b);
}

static uint32_t score(const struct match *match, size_t usual, size_t node)
{
	const struct profile_part *a = &match->usual->parts[usual],
				  *b = &match->node->parts[node];

	if (a->type != b->type || a->slot != b->slot)
		return 0;
	return PAIR_SCORE + 4 * (a->root == b->root) +
	       2 * (a->addr == b->addr) + !strcmp(a->name, b->name);
}

static void pair(struct match *match, size_t usual, size_t node)
{
	match->in_node[usual] = node;
	match->in_usual[node] = usual;
}

static void align(struct match *match)
{
	size_t rows = match->usual->count, columns = match->node->count;
	size_t width = columns + 1;
	uint32_t *best; /* for the rest of both lists, from each two places */

	need_memory(ARRAY_NEW(best, (rows + 1) * width));
	for (size_t i = rows; i--;) {
		for (size_t j = columns; j--;) {
			uint32_t *cell = &best[i * width + j];
			uint32_t paired = cell[width + 1] + score(match, i, j);

			*cell = MAX(MAX(cell[1], cell[width]), paired);
		}
	}
	for (size_t i = 0, j = 0; i < rows && j < columns;) {
		const uint32_t *cell = &best[i * width + j];
		uint32_t gain = score(match, i, j);

		if (gain && *cell == cell[width + 1] + gain) {
			pair(match, i++, j++);
			match->in_place++;
		} else if (*cell == cell[width]) {
			i++;
		} else {
			j++;
		}
	}
	free(best);
}

static void pair_moved_cards(struct match *match,
			     bool (*belong)(const struct profile_part *a,
					    const struct profile_part *b))
{
	const struct profile *usual = match->usual, *node = match->node;

	for (size_t i = 0; i < usual->count; i++)
		for (size_t j = 0;
		     match->in_node[i] == NO_PART && j < node->count; j++)
			if (match->in_usual[j] == NO_PART &&
			    usual->parts[i].type == node->parts[j].type &&
			    belong(&usual->parts[i], &node->parts[j]))
				pair(match, i, j);
}

struct match match_make(const struct profile *usual, const struct profile *node)
{
	struct match match = {usual, node, .differences = json_array()};
	size_t count = usual->count + node->count, alike = 0;

	need_memory(ARRAY_NEW(match.in_node, count));
	match.in_usual = match.in_node + usual->count;
	for (size_t i = 0; i < count; i++)
		match.in_node[i] = NO_PART;

	/* Most nodes need no search. */
	while (usual->count == node->count && alike < node->count &&
	       score(&match, alike, alike))
		alike++;
	if (2 * alike == count) {
		for (; match.in_place < alike; match.in_place++)
			pair(&match, match.in_place, match.in_place);
		return match;
	}
	align(&match);
	pair_moved_cards(&match, have_one_name);
	pair_moved_cards(&match, may_be_one_model);
	return match;
}

void match_free(struct match *match)
{
	free(match->in_node);
	json_decref(match->differences);
}

const struct profile_part *counterpart(const struct match *match, size_t usual)
{
	return usual == NO_PART || match->in_node[usual] == NO_PART ?
		       NULL :
		       &match->node->parts[match->in_node[usual]];
}

/* One card of another model among several is a replacement. */
static bool has_other_models(const struct match *match, enum part_type type)
{
	size_t same = 0, others = 0, missing = 0, extra = 0;
	pci_addr_t last = PCI_NONE;

	for (size_t i = 0; i < match->usual->count; i++) {
		const struct profile_part *part = &match->usual->parts[i];

		if (part->type != type || pci_card(part->addr) == last)
			continue;
		last = pci_card(part->addr);
		if (match->in_node[i] == NO_PART)
			missing++;
		else if (may_be_one_model(part, counterpart(match, i)))
			same++;
		else
			others++;
	}
	for (size_t i = 0; i < match->node->count; i++)
		extra += match->node->parts[i].type == type &&
			 match->in_usual[i] == NO_PART;
	return others > 1 || (!same && (others || (missing && extra)));
}

/*
 * Failures take cards away, and a repair may move one.  But many a small server
 * fits into a large one, so that one must be nearly full or have its roots.
 */
static bool have_one_layout(const struct match *match)
{
	const struct profile *a = match->usual, *b = match->node;
	size_t fewer = MIN(a->count, b->count), on_same_root = 0;

	/* A server that has lost every GPU still has the same NICs. */
	if (!a->gpu_count != !b->gpu_count)
		return match->in_place == a->count - a->gpu_count &&
		       match->in_place == b->count - b->gpu_count;
	if (match->in_place + PORTS_OF_A_CARD < fewer ||
	    2 * match->in_place < fewer)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		const struct profile_part *part = counterpart(match, i);

		on_same_root += part && part->root == a->parts[i].root;
	}
	return 4 * match->in_place >= 3 * MAX(a->count, b->count) ||
	       on_same_root >= match->in_place;
}

bool match_is_of_a_kind(const struct match *match)
{
	return (!match->usual->gpu_count || !match->node->gpu_count ||
		match->usual->vendor == match->node->vendor) &&
	       have_one_layout(match) && !has_other_models(match, TYPE_GPU) &&
	       !has_other_models(match, TYPE_NIC);
}
