/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A large fleet gives one rail a subnet in each of its pods, so no place has
 * one right subnet.  But each subnet has one right place: where most have it.
 */
#include <stdio.h>

#include "base/array.h"
#include "common/difference/rails.h"
#include "common/fatal.h"

#define COST "its traffic crosses rails, or cannot arrive"

struct sighting {
	const struct subnet *subnet;
	size_t place, node;
};

/* Sightings of one subnet in one place. */
struct run {
	const struct sighting *first;
	size_t count;
};

struct subnet_text rail_text(const struct subnet *subnet, enum rail_sign sign)
{
	struct subnet_text out = {""};

	if (sign == BY_IP_SUBNET)
		return subnet_text(subnet);
	for (size_t i = 0; i < subnet->prefix / 8; i++)
		text_append(out.text, sizeof(out.text), "%02x",
			    subnet->address[i]);
	return out;
}

static struct rail_cell *cell_at(const struct node_rails *rails,
				 const struct rail_view *view, size_t node,
				 size_t place)
{
	return &view->cells[node * rails->place_count + place];
}

static int by_subnet(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;
	int order = subnet_compare(a->subnet, b->subnet);

	if (order)
		return order;
	return a->place != b->place ? COMPARE(a->place, b->place) :
				      COMPARE(a->node, b->node);
}

static struct run run_from(const struct sighting *first,
			   const struct sighting *end)
{
	struct run run = {first, 0};

	while (first + run.count < end &&
	       first[run.count].place == first->place &&
	       !subnet_compare(first[run.count].subnet, first->subnet))
		run.count++;
	return run;
}

/* Places may share a subnet, but then they do so on its home's nodes too. */
static bool is_astray(const struct node_rails *rails,
		      const struct rail_view *view, struct run run,
		      struct run home)
{
	size_t against = 0;

	for (size_t i = 0; i < home.count; i++) {
		const struct subnet *theirs =
			cell_at(rails, view, home.first[i].node,
				run.first->place)
				->subnet;

		against += theirs && subnet_compare(theirs, run.first->subnet);
	}
	return against >= run.count;
}

static void count_run(struct rail *rail, struct run run)
{
	rail->known += run.count;
	rail->subnet_count++;
	if (run.count > rail->on_commonest) {
		rail->commonest = run.first->subnet;
		rail->on_commonest = run.count;
	}
}

/* Returns where the first sighting's subnet ends. */
static const struct sighting *judge_subnet(const struct node_rails *rails,
					   struct rail_view *view,
					   const struct sighting *first,
					   const struct sighting *end)
{
	struct run home = run_from(first, end), run;
	const struct sighting *after = first;

	for (; after < end && !subnet_compare(after->subnet, first->subnet);
	     after += run.count) {
		run = run_from(after, end);
		count_run(&view->rails[after->place], run);
		if (run.count > home.count ||
		    (run.count == home.count && after->node < home.first->node))
			home = run;
	}
	for (; first < after; first += run.count) {
		run = run_from(first, after);
		if (!is_astray(rails, view, run, home))
			continue;
		for (size_t i = 0; i < run.count; i++)
			cell_at(rails, view, first[i].node, first->place)
				->home = home.first->place;
	}
	return after;
}

static void judge(const struct node_rails *rails, struct rail_view *view)
{
	size_t cells = rails->node_count * rails->place_count, count = 0;
	struct sighting *sightings;

	need_memory(ARRAY_NEW(sightings, cells));
	for (size_t i = 0; i < cells; i++)
		if (view->cells[i].subnet)
			sightings[count++] = (struct sighting){
				view->cells[i].subnet, i % rails->place_count,
				i / rails->place_count};
	qsort(sightings, count, sizeof(*sightings), by_subnet);
	for (const struct sighting *next = sightings; next < sightings + count;)
		next = judge_subnet(rails, view, next, sightings + count);
	free(sightings);
}

static int by_owner(const void *left, const void *right, void *arg)
{
	const struct profile *usual = arg;
	size_t a = *(const size_t *) left, b = *(const size_t *) right;
	int order = COMPARE(usual->parts[a].partner[usual->knowledge],
			    usual->parts[b].partner[usual->knowledge]);

	return order ? order : COMPARE(a, b);
}

static void list_places(struct node_rails *rails)
{
	const struct profile *usual = rails->usual;

	need_memory(ARRAY_NEW(rails->places, usual->count));
	for (size_t i = 0; i < usual->count; i++)
		if (!usual->parts[i].is_gpu &&
		    (!usual->gpu_count || partner_of(usual, &usual->parts[i])))
			rails->places[rails->place_count++] = i;
	qsort_r(rails->places, rails->place_count, sizeof(*rails->places),
		by_owner, (void *) usual);
}

static void fill_cells(const struct node_rails *rails, size_t index,
		       const struct profile *node)
{
	struct match match;

	match_make(&match, rails->usual, node);
	for (size_t place = 0; place < rails->place_count; place++) {
		size_t part = match.in_node[rails->places[place]];

		for (size_t sign = 0; sign < RAIL_SIGN_COUNT; sign++) {
			struct rail_cell *cell = cell_at(
				rails, &rails->views[sign], index, place);

			cell->home = NO_PART;
			if (part != NO_PART &&
			    node->parts[part].rails[sign].family)
				cell->subnet = &node->parts[part].rails[sign];
		}
	}
	match_free(&match);
}

void rails_survey(struct node_rails *rails, const struct profile *usual,
		  const struct profile *const *nodes, size_t count)
{
	*rails = (struct node_rails){.usual = usual, .node_count = count};
	list_places(rails);
	for (size_t sign = 0; sign < RAIL_SIGN_COUNT; sign++) {
		need_memory(ARRAY_NEW(rails->views[sign].rails,
				      rails->place_count));
		need_memory(ARRAY_NEW(rails->views[sign].cells,
				      count * rails->place_count));
	}
	for (size_t i = 0; i < count; i++)
		fill_cells(rails, i, nodes[i]);
	for (size_t sign = 0; sign < RAIL_SIGN_COUNT; sign++)
		judge(rails, &rails->views[sign]);
}

void rails_free(struct node_rails *rails)
{
	for (size_t sign = 0; sign < RAIL_SIGN_COUNT; sign++) {
		free(rails->views[sign].rails);
		free(rails->views[sign].cells);
	}
	free(rails->places);
}

/* The GPU, with the NIC if it has several. */
static struct difference_text place_text(const struct node_rails *rails,
					 size_t place)
{
	const struct profile *usual = rails->usual;
	const struct profile_part *nic = &usual->parts[rails->places[place]],
				  *gpu = partner_of(usual, nic);
	struct difference_text out = {""};
	size_t nics = 0;

	for (size_t i = 0; i < rails->place_count; i++)
		nics += partner_of(usual, &usual->parts[rails->places[i]]) ==
			gpu;
	text_append(out.text, sizeof(out.text), "%s",
		    gpu ? gpu->name : nic->name);
	if (gpu && nics > 1)
		text_append(out.text, sizeof(out.text), "'s %s", nic->name);
	return out;
}

static bool is_on_commonest(const struct rail *rail,
			    const struct rail_cell *cell)
{
	return cell->subnet && !subnet_compare(cell->subnet, rail->commonest);
}

/* A node of another pod is on none of the commonest subnets. */
static bool is_in_main_pod(const struct node_rails *rails,
			   const struct rail_view *view, size_t node)
{
	size_t agreeing = 0;

	for (size_t place = 0; place < rails->place_count; place++)
		agreeing += is_on_commonest(&view->rails[place],
					    cell_at(rails, view, node, place));
	return 2 * agreeing > rails->place_count;
}

/* Returns whether it found one. */
static bool find_difference(const struct node_rails *rails, size_t node,
			    size_t place, enum rail_sign sign,
			    struct differences *differences)
{
	const struct rail_view *view = &rails->views[sign];
	const struct rail_cell *cell = cell_at(rails, view, node, place);
	const struct rail *rail = &view->rails[place];

	if (cell->home != NO_PART) {
		difference_add(differences, DIFFERENCE_RAIL, true, COST,
			       "%s is on %s, the others' rail for %s",
			       place_text(rails, place).text,
			       rail_text(cell->subnet, sign).text,
			       place_text(rails, cell->home).text);
		return true;
	}
	if (!cell->subnet || is_on_commonest(rail, cell) ||
	    2 * rail->on_commonest <= rail->known ||
	    !is_in_main_pod(rails, view, node))
		return false;
	difference_add(differences, DIFFERENCE_RAIL, true, COST,
		       "%s is on %s, not %s", place_text(rails, place).text,
		       rail_text(cell->subnet, sign).text,
		       rail_text(rail->commonest, sign).text);
	return true;
}

void rails_find_differences(const struct node_rails *rails, size_t node,
			    struct differences *differences)
{
	for (size_t place = 0; place < rails->place_count; place++)
		if (!find_difference(rails, node, place, BY_IB_PREFIX,
				     differences))
			find_difference(rails, node, place, BY_IP_SUBNET,
					differences);
}
