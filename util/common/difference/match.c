/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A missing card can shift the bus numbers and the names of all that follow it,
 * but not their order or their slots.  So the two lists are aligned as diff
 * aligns lines, and addresses and names only break ties.
 */
#include <string.h>

#include "base/array.h"
#include "common/difference/match.h"
#include "common/fatal.h"

/* One more pair outweighs the tie-breakers of all the others. */
#define PAIR_SCORE (1 << 16)

#define PORTS_OF_A_CARD 2

static bool in_like_slots(const struct profile_part *a,
			  const struct profile_part *b)
{
	return a->is_gpu == b->is_gpu && a->slot == b->slot;
}

static bool have_one_name(const struct profile_part *a,
			  const struct profile_part *b)
{
	return !a->is_gpu && !b->is_gpu && !strcmp(a->name, b->name);
}

static bool may_be_one_card(const struct profile_part *a,
			    const struct profile_part *b)
{
	return a->is_gpu == b->is_gpu && !fact_differs(a, b, FACT_MODEL) &&
	       !fact_differs(a, b, FACT_LINK_LAYER);
}

static uint32_t score(const struct profile_part *a,
		      const struct profile_part *b)
{
	if (!in_like_slots(a, b))
		return 0;
	return PAIR_SCORE + 4 * (a->root == b->root) +
	       2 * (a->addr == b->addr) + have_one_name(a, b);
}

static void pair(struct match *match, size_t usual, size_t node)
{
	match->in_node[usual] = node;
	match->in_usual[node] = usual;
}

static bool have_like_slots(const struct profile *a, const struct profile *b)
{
	bool alike = a->count == b->count;

	for (size_t i = 0; alike && i < a->count; i++)
		alike = in_like_slots(&a->parts[i], &b->parts[i]);
	return alike;
}

static uint32_t greater(uint32_t a, uint32_t b)
{
	return a > b ? a : b;
}

static void align(struct match *match, const struct profile *usual,
		  const struct profile *node)
{
	size_t width = node->count + 1;
	uint32_t
		*best; /* for the rest of both lists, from each two places on */

	need_memory(ARRAY_NEW(best, (usual->count + 1) * width));
	for (size_t i = usual->count; i--;) {
		for (size_t j = node->count; j--;) {
			uint32_t *cell = &best[i * width + j];

			*cell = greater(greater(cell[1], cell[width]),
					cell[width + 1] +
						score(&usual->parts[i],
						      &node->parts[j]));
		}
	}
	for (size_t i = 0, j = 0; i < usual->count && j < node->count;) {
		const uint32_t *cell = &best[i * width + j];
		uint32_t gain = score(&usual->parts[i], &node->parts[j]);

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

static void pair_the_rest(struct match *match, const struct profile *usual,
			  const struct profile *node,
			  bool (*belong)(const struct profile_part *a,
					 const struct profile_part *b))
{
	for (size_t i = 0; i < usual->count; i++)
		for (size_t j = 0;
		     match->in_node[i] == NO_PART && j < node->count; j++)
			if (match->in_usual[j] == NO_PART &&
			    belong(&usual->parts[i], &node->parts[j]))
				pair(match, i, j);
}

static size_t *new_indexes(size_t count)
{
	size_t *indexes;

	need_memory(ARRAY_NEW(indexes, count));
	for (size_t i = 0; i < count; i++)
		indexes[i] = NO_PART;
	return indexes;
}

void match_make(struct match *match, const struct profile *usual,
		const struct profile *node)
{
	*match = (struct match){.in_node = new_indexes(usual->count),
				.in_usual = new_indexes(node->count)};
	if (have_like_slots(usual, node)) {
		for (; match->in_place < node->count; match->in_place++)
			pair(match, match->in_place, match->in_place);
		return;
	}
	align(match, usual, node);

	/* These have moved. */
	pair_the_rest(match, usual, node, have_one_name);
	pair_the_rest(match, usual, node, may_be_one_card);
}

void match_free(struct match *match)
{
	free(match->in_node);
	free(match->in_usual);
}

/* One card of another model among several is a replacement. */
static bool has_other_models(const struct match *match, const struct profile *a,
			     const struct profile *b, bool gpus)
{
	size_t cards = 0, others = 0;
	pci_addr_t last = PCI_NONE;

	for (size_t i = 0; i < a->count; i++) {
		const struct profile_part *part = &a->parts[i];

		if (part->is_gpu != gpus || match->in_node[i] == NO_PART ||
		    pci_card(part->addr) == last)
			continue;
		last = pci_card(part->addr);
		cards++;
		others += fact_differs(part, &b->parts[match->in_node[i]],
				       FACT_MODEL);
	}
	return others > 1 || (others && cards == 1);
}

static bool share_a_model(const struct profile *a, const struct profile *b,
			  bool gpus)
{
	size_t pairs = 0;

	for (size_t i = 0; i < a->count; i++) {
		for (size_t j = 0; a->parts[i].is_gpu == gpus && j < b->count;
		     j++) {
			if (b->parts[j].is_gpu != gpus)
				continue;
			if (!fact_differs(&a->parts[i], &b->parts[j],
					  FACT_MODEL))
				return true;
			pairs++;
		}
	}
	return !pairs;
}

/*
 * Failures take cards away, and a repair may move one.  But many a small server
 * fits into a large one, so that one must be nearly full or have its roots.
 */
static bool have_one_layout(const struct match *match, const struct profile *a,
			    const struct profile *b)
{
	size_t fewer = a->count < b->count ? a->count : b->count;
	size_t more = a->count + b->count - fewer, on_same_root = 0;

	/* A server that has lost every GPU still has the same NICs. */
	if (!a->gpu_count != !b->gpu_count)
		return match->in_place == a->count - a->gpu_count &&
		       match->in_place == b->count - b->gpu_count;
	if (match->in_place + PORTS_OF_A_CARD < fewer ||
	    2 * match->in_place < fewer)
		return false;
	for (size_t i = 0; i < a->count; i++)
		on_same_root +=
			match->in_node[i] != NO_PART &&
			a->parts[i].root == b->parts[match->in_node[i]].root;
	return 4 * match->in_place >= 3 * more ||
	       on_same_root >= match->in_place;
}

bool profiles_are_of_a_kind(const struct profile *a, const struct profile *b)
{
	struct match match;
	bool alike;

	if ((a->gpu_count && b->gpu_count && a->vendor != b->vendor) ||
	    !share_a_model(a, b, true) || !share_a_model(a, b, false))
		return false;
	match_make(&match, a, b);
	alike = have_one_layout(&match, a, b) &&
		!has_other_models(&match, a, b, true) &&
		!has_other_models(&match, a, b, false);
	match_free(&match);
	return alike;
}
