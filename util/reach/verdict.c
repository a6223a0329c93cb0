/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/param.h>

#include "reach/reach.h"

static void copy_printable(char *to, size_t size, const char *text)
{
	span_copy(span_of(printable(text ? text : "").text), to, size);
}

void verdict_add(struct verdict *verdict, enum cause cause, const char *node,
		 const char *nic, const char *detail)
{
	struct reach_finding *finding = need_memory(
		ARRAY_PUSH(verdict->findings, verdict->finding_count));

	finding->cause = cause;
	copy_printable(finding->node, sizeof(finding->node), node);
	copy_printable(finding->nic, sizeof(finding->nic), nic);
	copy_printable(finding->detail.text, sizeof(finding->detail), detail);
}

/* Either name may have a domain that the other lacks. */
static size_t name_the_absent(struct verdict *verdict, const struct node *nodes,
			      size_t count, json_t *expected_names)
{
	json_t *present = json_object(), *unused;
	size_t before = verdict->finding_count;
	const char *name;

	for (size_t i = 0; i < count; i++)
		json_object_setn_new_nocheck(present, nodes[i].name,
					     strcspn(nodes[i].name, "."),
					     json_true());
	json_object_foreach(expected_names, name, unused)
		if (!json_object_getn(present, name, strcspn(name, ".")))
			verdict_add(verdict, CAUSE_ABSENT, name, NULL, NULL);
	json_decref(present);
	return verdict->finding_count - before;
}

void verdict_judge_absence(struct verdict *verdict, const struct node *nodes,
			   size_t count, json_t *expected_names)
{
	if (count < verdict->expected &&
	    !name_the_absent(verdict, nodes, count, expected_names))
		verdict_add(verdict, CAUSE_ABSENT, NULL, NULL,
			    sentence("%zu of %zu%s", verdict->expected - count,
				     verdict->expected,
				     expected_names ? "" :
						      "; a host list in "
						      "--nodes would name them")
				    .text);
}

static const char *nic_lacking(const struct node *node,
			       const struct node *other)
{
	for (size_t i = 0; i < other->rails; i++) {
		size_t k = 0;

		while (k < node->rails &&
		       strcmp(node->nics[k].name, other->nics[i].name) != 0)
			k++;
		if (k == node->rails)
			return other->nics[i].name;
	}
	return NULL;
}

static void add_other_nics(struct verdict *verdict, const struct node *node,
			   const struct node *usual)
{
	bool lacks = usual && node->rails < usual->rails;

	if (!usual)
		verdict_add(verdict, CAUSE_OTHER_NICS, node->name, NULL,
			    "has none");
	else
		verdict_add(verdict, CAUSE_OTHER_NICS, node->name,
			    lacks ? nic_lacking(node, usual) :
				    nic_lacking(usual, node),
			    sentence("%s; the node has %zu, not %zu",
				     lacks ? "down or absent" : "extra",
				     node->rails, usual->rails)
				    .text);
}

static void judge_nics(struct verdict *verdict, struct node *const *ring,
		       size_t size)
{
	uint64_t *mtus, usual;

	need_memory(ARRAY_NEW(mtus, size * verdict->rails));
	for (size_t i = 0; i < size * verdict->rails; i++)
		mtus[i] = ring[i % size]->nics[i / size].mtu;
	usual = vote(mtus, size * verdict->rails);
	free(mtus);

	for (size_t i = 0; i < size; i++) {
		for (size_t rail = 0; rail < verdict->rails; rail++) {
			struct node_nic *nic = &ring[i]->nics[rail];

			if (!nic->address_size) {
				verdict_add(verdict, CAUSE_NO_ENDPOINT,
					    ring[i]->name, nic->name,
					    nic->error);
			} else if (nic->mtu && nic->mtu != usual) {
				verdict_add(
					verdict, CAUSE_OTHER_MTU, ring[i]->name,
					nic->name,
					sentence("%u for RDMA, not %" PRIu64,
						 nic->mtu, usual)
						.text);
			}
		}
	}
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct node *const *) a)->name,
			  (*(struct node *const *) b)->name);
}

/* Returns the named nodes in order, each name once. */
static struct node **list_distinct(struct verdict *verdict, struct node *nodes,
				   size_t *count)
{
	const char *repeated = NULL;
	struct node **list;
	size_t kept = 0;

	need_memory(ARRAY_NEW(list, *count));
	for (size_t i = 0; i < *count; i++)
		list[i] = &nodes[i];
	qsort(list, *count, sizeof(struct node *), by_name);
	for (size_t i = 0; i < *count; i++) {
		if (!*list[i]->name)
			continue;
		if (!kept || by_name(&list[kept - 1], &list[i])) {
			list[kept++] = list[i];
		} else if (repeated != list[kept - 1]->name) {
			repeated = list[kept - 1]->name;
			verdict_add(verdict, CAUSE_REPEATED_NODE, repeated,
				    NULL, NULL);
		}
	}
	*count = kept;
	return list;
}

void verdict_form_ring(struct verdict *verdict, struct node *nodes,
		       size_t count)
{
	struct node **ring = list_distinct(verdict, nodes, &count);
	const struct node *usual = NULL;
	uint64_t *ballots;
	size_t size = 0;

	need_memory(ARRAY_NEW(ballots, count));
	for (size_t i = 0; i < count; i++)
		ballots[i] = ring[i]->rails;
	verdict->rails = vote(ballots, count);
	free(ballots);
	for (size_t i = 0; i < count && !usual; i++)
		if (ring[i]->rails && ring[i]->rails == verdict->rails)
			usual = ring[i];

	/* With another number of NICs, nothing tells which is on which rail. */
	for (size_t i = 0; i < count; i++) {
		if (usual && ring[i]->rails == usual->rails)
			ring[size++] = ring[i];
		else
			add_other_nics(verdict, ring[i], usual);
	}

	for (size_t i = 0; i < size; i++) {
		json_append(verdict->names, json_of_name(ring[i]->name));
		ring[i]->sides[SIDE_SELF] = ring[i];
		if (size > 1)
			ring[i]->sides[SIDE_NEXT] = ring[(i + 1) % size];
		if (size > 2)
			ring[i]->sides[SIDE_PREVIOUS] =
				ring[(i + size - 1) % size];
	}
	judge_nics(verdict, ring, size);
	free(ring);
}

static char arrival_of(const struct node *node, struct pair pair)
{
	return node->arrivals[node_pair_index(node, pair)];
}

/* A silent node's finding, or another MTU's, already explains the pair. */
static bool pair_counts(const struct node *node, struct pair pair)
{
	const struct node *peer = node->sides[pair.side];

	return node_pair_stage(node, pair) != STAGE_NEVER && peer->arrivals &&
	       peer->nics[pair.from].mtu == node->nics[pair.to].mtu;
}

/* The largest message that has come to a NIC: on its rail, then at all. */
static int health_of(const struct node *node, size_t rail)
{
	char on_rail = ARRIVED_NONE, at_all = ARRIVED_NONE;

	for (struct pair pair = {.to = rail}; pair.side < SIDE_COUNT;
	     pair.side++) {
		for (pair.from = 0; pair.from < node->rails; pair.from++) {
			at_all = (char) MAX(at_all, arrival_of(node, pair));
			if (pair.from == rail)
				on_rail = (char) MAX(on_rail,
						     arrival_of(node, pair));
		}
	}
	return on_rail << CHAR_BIT | at_all;
}

/* What passes on a NIC's rail.  A healthier NIC is not blamed for its peer. */
static char rail_state(const struct node *node, size_t rail)
{
	char state = ARRIVED_LARGE;

	for (enum side side = SIDE_NEXT; side < SIDE_COUNT; side++) {
		struct pair in = {side, rail, rail}, out = in;
		const struct node *peer = node->sides[side];
		char passes;

		if (!pair_counts(node, in))
			continue;
		out.side = peer->sides[SIDE_NEXT] == node ? SIDE_NEXT :
							    SIDE_PREVIOUS;
		passes =
			(char) MIN(arrival_of(node, in), arrival_of(peer, out));
		if (health_of(node, rail) <= health_of(peer, rail))
			state = (char) MIN(state, passes);
	}
	return state;
}

static void judge_rails(struct verdict *verdict, const struct node *node)
{
	char states[MAX_RAILS];
	size_t dead = 0;

	for (size_t rail = 0; rail < node->rails; rail++) {
		states[rail] = rail_state(node, rail);
		dead += states[rail] == ARRIVED_NONE;
	}
	for (size_t rail = 0; rail < node->rails; rail++) {
		enum cause cause = states[rail] == ARRIVED_SMALL ?
					   CAUSE_LARGE_LOST :
				   dead == 2 ? CAUSE_CROSSED_CABLES :
					       CAUSE_DEAD_LINK;

		if (states[rail] != ARRIVED_LARGE)
			verdict_add(verdict, cause, node->name,
				    node->nics[rail].name, NULL);
	}
}

/* Adds one pair of that stage that fails, if any; between nodes if possible. */
static void judge_across(struct verdict *verdict, const struct node *node,
			 enum stage stage)
{
	struct pair worst = {.side = SIDE_COUNT};

	for (size_t i = 0; i < node_pair_count(node); i++) {
		struct pair pair = node_pair(node, i);

		if (node_pair_stage(node, pair) == stage &&
		    node->arrivals[i] != ARRIVED_LARGE &&
		    (worst.side == SIDE_COUNT ||
		     (worst.side == SIDE_SELF && pair.side != SIDE_SELF)))
			worst = pair;
	}
	if (worst.side == SIDE_COUNT)
		return;
	verdict_add(verdict,
		    worst.side == SIDE_SELF ? CAUSE_SIBLINGS_APART :
					      CAUSE_RAILS_APART,
		    node->name, node->nics[worst.to].name,
		    sentence("gets %s from %s",
			     arrival_of(node, worst) == ARRIVED_SMALL ?
				     "only small messages" :
				     "nothing",
			     node->sides[worst.side]->nics[worst.from].name)
			    .text);
}

void verdict_judge_arrivals(struct verdict *verdict, const struct node *nodes,
			    size_t count)
{
	/* After a fault, the later stages fail for it or were never tried. */
	for (enum stage stage = STAGE_RAIL; stage < STAGE_NEVER; stage++) {
		for (const struct node *node = nodes; node < nodes + count;
		     node++) {
			if (!node->arrivals)
				continue;
			if (stage == STAGE_RAIL)
				judge_rails(verdict, node);
			else
				judge_across(verdict, node, stage);
		}
		if (verdict->finding_count)
			return;
	}
}

enum outcome verdict_outcome(const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->finding_count; i++)
		if (verdict->findings[i].cause < CAUSE_RAILS_APART)
			return OUTCOME_FAILED;
	return verdict->finding_count ? OUTCOME_ISOLATED : OUTCOME_CONNECTED;
}

void verdict_free(struct verdict *verdict)
{
	json_decref(verdict->names);
	free(verdict->findings);
}
