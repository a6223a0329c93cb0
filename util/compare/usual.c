/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "common/difference/difference.h"
#include "compare/usual.h"
#include "common/fatal.h"

/* Keeps the work linear where no two nodes are alike. */
#define MAX_GROUPS_TRIED 256

/* A quick test that implies that there is no difference. */
static bool are_alike(const struct profile *a, const struct profile *b)
{
	enum knowledge knowledge =
		a->knowledge < b->knowledge ? a->knowledge : b->knowledge;

	if (a->count != b->count || a->numa_count != b->numa_count)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		const struct profile_part *x = &a->parts[i], *y = &b->parts[i];

		if (x->slot != y->slot ||
		    x->partner[knowledge] != y->partner[knowledge] ||
		    strcmp(x->name, y->name) != 0)
			return false;
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if (fact_differs(x, y, fact))
				return false;
	}
	return true;
}

static size_t count_losses(const struct profile *usual,
			   const struct profile *node)
{
	struct differences differences = {0};
	size_t losses = 0;

	differences_find(&differences, usual, node);
	for (size_t i = 0; i < differences.count; i++)
		losses += differences.items[i].is_loss;
	differences_free(&differences);
	return losses;
}

/* Drivers number their NICs in PCI order. */
static size_t count_names_out_of_order(const struct profile *profile)
{
	const char *last = "";
	size_t count = 0;

	for (size_t i = 0; i < profile->count; i++) {
		if (profile->parts[i].is_gpu)
			continue;
		count += strverscmp(last, profile->parts[i].name) > 0;
		last = profile->parts[i].name;
	}
	return count;
}

static bool is_sounder(const struct profile *a, const struct profile *b)
{
	size_t of_a = count_losses(b, a), of_b = count_losses(a, b);

	if (of_a != of_b)
		return of_a < of_b;
	return count_names_out_of_order(a) < count_names_out_of_order(b);
}

/*
 * A node that knows little is like several groups, so those that know most are
 * tried first, and each counts all the nodes that are like it.
 */
static const struct profile *find_leader(const struct profile *const *nodes,
					 size_t count)
{
	const struct profile *best = nodes[0];
	size_t best_size = 0, tried = 0;
	bool *grouped;

	need_memory(ARRAY_NEW(grouped, count));
	for (enum knowledge knowledge = KNOWLEDGE_COUNT; knowledge--;) {
		for (size_t i = 0; i < count && tried < MAX_GROUPS_TRIED; i++) {
			size_t size = 0;

			if (grouped[i] || nodes[i]->knowledge != knowledge)
				continue;
			for (size_t j = 0; j < count; j++) {
				bool alike = are_alike(nodes[i], nodes[j]);

				grouped[j] |= alike;
				size += alike;
			}
			if (size > best_size ||
			    (size == best_size && is_sounder(nodes[i], best))) {
				best = nodes[i];
				best_size = size;
			}
			tried++;
		}
	}
	free(grouped);
	return best;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *) a, *(const uint32_t *) b);
}

/* The commonest value that is known, and on a tie the better. */
static uint32_t vote(const struct profile *const *nodes, size_t count,
		     size_t part, enum fact fact)
{
	size_t known = 0, run = 0, longest = 0;
	uint32_t *values, winner = 0;

	need_memory(ARRAY_NEW(values, count));
	for (size_t i = 0; i < count; i++)
		if (nodes[i]->parts[part].facts[fact])
			values[known++] = nodes[i]->parts[part].facts[fact];
	qsort(values, known, sizeof(*values), by_value);
	for (size_t i = 0; i < known; i++) {
		run = i && values[i] == values[i - 1] ? run + 1 : 1;
		if (run >= longest) {
			longest = run;
			winner = values[i];
		}
	}
	free(values);
	return winner;
}

void usual_find(struct profile *usual, const struct profile *const *nodes,
		size_t count)
{
	const struct profile *leader = find_leader(nodes, count), **group;
	size_t size = 0;

	need_memory(ARRAY_NEW(group, count));
	for (size_t i = 0; i < count; i++)
		if (are_alike(leader, nodes[i]))
			group[size++] = nodes[i];

	/* The group may know what its leader does not, as of an idle GPU. */
	*usual = *leader;
	usual->parts = need_memory(array_copy(leader->parts, leader->count,
					      sizeof(*leader->parts)));
	for (size_t part = 0; part < usual->count; part++)
		for (enum fact fact = 0; fact < FACT_COUNT; fact++)
			if (!usual->parts[part].facts[fact])
				usual->parts[part].facts[fact] =
					vote(group, size, part, fact);
	free(group);
}
