/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "common/difference/difference.h"
#include "common/fatal.h"

#define RESEAT "reseat the card, and check its slot, riser and BIOS settings"
#define RENAME "correct the udev rules or the driver's order"
#define NAME_COST "lists and maps by name mean other cards here"
#define NO_WORSE "no loss on this node"

const struct difference_kind difference_kinds[DIFFERENCE_ID_COUNT] = {
	[DIFFERENCE_MISSING_GPU] =
		{"missing-gpu", "look for it in lspci and the kernel's log"},
	[DIFFERENCE_MISSING_NIC] =
		{"missing-nic", "look for it in lspci and the kernel's log"},
	[DIFFERENCE_EXTRA_GPU] = {"extra-gpu", NULL},
	[DIFFERENCE_EXTRA_NIC] = {"extra-nic", NULL},
	[DIFFERENCE_SLOT] = {"other-slot", "move the card to its usual slot"},
	[DIFFERENCE_MODEL] = {"other-model", NULL},
	[DIFFERENCE_STATE] = {"other-state",
			      "check its cable, its switch port and "
			      "FI_VERBS_NIC_AFFINITY_EXCLUDE"},
	[DIFFERENCE_LINK_LAYER] = {"other-link-layer",
				   "set the port's link type"},
	[DIFFERENCE_SPEED] = {"other-speed", "check its cable, its transceiver "
					     "and its switch port's speed"},
	[DIFFERENCE_ADDRESS] = {"other-address",
				"give its interface an address"},
	[DIFFERENCE_PCIE] = {"other-pcie-link", RESEAT},
	[DIFFERENCE_SWAPPED_NAMES] = {"swapped-names", RENAME},
	[DIFFERENCE_NAMES] = {"other-names",
			      "bring back any missing card, or " RENAME},
	[DIFFERENCE_NIC] = {"other-nic", "see why in fi_affinity explain"},
	[DIFFERENCE_RAIL] = {"other-rail",
			     "check the NIC's cable and its address"},
	[DIFFERENCE_NUMA] = {"other-numa", "check the BIOS's NUMA settings"},
	[DIFFERENCE_OTHER_KIND] =
		{"other-kind", "give --expect a capture of this kind of node"},
};

struct comparison {
	struct differences *found;
	const struct profile *usual, *node;
	struct match match;
	enum knowledge knowledge; /* what both have */
	bool *told; /* for each usual GPU: whether its other NIC is accounted
		       for */
};

void difference_add(struct differences *differences, enum difference_id id,
		    bool is_loss, const char *cost, const char *fmt, ...)
{
	struct difference *added =
		need_memory(ARRAY_PUSH(differences->items, differences->count));
	va_list args;

	*added = (struct difference){.id = id,
				     .is_loss = is_loss,
				     .cost = need_memory(strdup(cost))};
	va_start(args, fmt);
	if (vasprintf(&added->problem, fmt, args) < 0)
		need_memory(NULL);
	va_end(args);
}

void differences_free(struct differences *differences)
{
	for (size_t i = 0; i < differences->count; i++) {
		free(differences->items[i].problem);
		free(differences->items[i].cost);
	}
	free(differences->items);
	*differences = (struct differences){0};
}

struct difference_text difference_text(const struct difference *difference)
{
	struct difference_text out = {""};

	text_append(out.text, sizeof(out.text), "%s%s%s", difference->problem,
		    difference->cost[0] ? "; " : "", difference->cost);
	return out;
}

/* The node's part in a usual one's place, or NULL. */
static const struct profile_part *counterpart(const struct comparison *c,
					      size_t usual)
{
	return usual == NO_PART || c->match.in_node[usual] == NO_PART ?
		       NULL :
		       &c->node->parts[c->match.in_node[usual]];
}

/* A GPU keeps its usual number, so a missing one renames no other. */
static const char *name_of(const struct comparison *c,
			   const struct profile_part *part)
{
	size_t usual = c->match.in_usual[part - c->node->parts];

	return part->is_gpu && usual != NO_PART ? c->usual->parts[usual].name :
						  part->name;
}

static bool has_other_nic(const struct comparison *c, size_t gpu)
{
	const struct profile_part *here = counterpart(c, gpu);
	size_t nic = c->usual->parts[gpu].partner[c->knowledge];

	return here && here->is_gpu && nic != NO_PART &&
	       (c->match.in_node[nic] == NO_PART ||
		c->match.in_node[nic] != here->partner[c->knowledge]);
}

/* Another GPU of the node that has the same first NIC, or NULL. */
static const struct profile_part *find_sharer(const struct comparison *c,
					      const struct profile_part *gpu)
{
	for (const struct profile_part *other = c->node->parts;
	     other < c->node->parts + c->node->count; other++)
		if (other->is_gpu && other != gpu &&
		    other->partner[c->knowledge] == gpu->partner[c->knowledge])
			return other;
	return NULL;
}

static struct difference_text new_nic_text(const struct comparison *c,
					   size_t gpu)
{
	const struct profile_part *here = counterpart(c, gpu),
				  *sharer = find_sharer(c, here);
	size_t nic = here->partner[c->knowledge];
	struct difference_text out = {""};

	if (nic == NO_PART)
		text_append(out.text, sizeof(out.text), "%s has no NIC",
			    name_of(c, here));
	else if (sharer)
		text_append(out.text, sizeof(out.text), "%s shares %s with %s",
			    name_of(c, here), c->node->parts[nic].name,
			    name_of(c, sharer));
	else
		text_append(out.text, sizeof(out.text), "%s uses %s",
			    name_of(c, here), c->node->parts[nic].name);
	return out;
}

/* What a part's loss does to the GPUs: they leave it, or bear the effect. */
static struct difference_text cost_of(const struct comparison *c, size_t index,
				      const char *effect)
{
	const struct profile_part *part = &c->usual->parts[index];
	const struct profile_part *victim =
		part->is_gpu ? part : partner_of(c->usual, part);
	struct difference_text out = {""};
	size_t moved = 0;

	for (size_t gpu = 0; !part->is_gpu && gpu < c->usual->count; gpu++) {
		if (c->usual->parts[gpu].partner[c->knowledge] != index ||
		    !has_other_nic(c, gpu))
			continue;
		c->told[gpu] = true;
		if (!moved++)
			out = new_nic_text(c, gpu);
	}
	if (moved > 1)
		text_append(out.text, sizeof(out.text), ", and %zu more GPU%s",
			    moved - 1, moved == 2 ? " moves" : "s move");
	if (moved)
		return out;
	if (victim || !c->usual->gpu_count)
		text_append(out.text, sizeof(out.text), "%s %s",
			    victim ? victim->name : "the node", effect);
	else
		text_append(out.text, sizeof(out.text),
			    "no GPU owns it, but storage may use it");
	return out;
}

static struct difference_text cost_of_speed(const struct comparison *c,
					    size_t index, uint64_t usual,
					    uint64_t here)
{
	char effect[64];

	if (here >= usual)
		return (struct difference_text){NO_WORSE};
	snprintf(effect, sizeof(effect), "gets %u%% of that link",
		 (unsigned int) ((100 * here + usual / 2) / usual));
	return cost_of(c, index, effect);
}

static void report_missing(const struct comparison *c, size_t index)
{
	const struct profile_part *part = &c->usual->parts[index];
	struct difference_text cost = {""};

	if (part->is_gpu)
		text_append(cost.text, sizeof(cost.text),
			    "jobs get %zu GPUs, not %zu", c->node->gpu_count,
			    c->usual->gpu_count);
	else
		cost = cost_of(c, index, "has a NIC less");
	difference_add(c->found,
		       part->is_gpu ? DIFFERENCE_MISSING_GPU :
				      DIFFERENCE_MISSING_NIC,
		       true, cost.text, "%s (%s) is missing", part->name,
		       pci_text(part->addr).text);
}

static void compare_port(const struct comparison *c, size_t index)
{
	static const char *const states[] = {[STATE_DOWN] = "down",
					     [STATE_EXCLUDED] = "excluded",
					     [STATE_UP] = "up"};
	static const char *const addresses[] = {
		[ADDRESS_NONE] = "no IP address",
		[ADDRESS_IPV6] = "only an IPv6 address",
		[ADDRESS_IPV4] = "an IPv4 address"};
	const struct profile_part *usual = &c->usual->parts[index],
				  *part = counterpart(c, index);
	const uint32_t *was = usual->facts, *is = part->facts;
	enum fact speed =
		was[FACT_MBPS] && is[FACT_MBPS] ? FACT_MBPS : FACT_RATE;
	bool loss;

	if (fact_differs(usual, part, FACT_STATE)) {
		loss = was[FACT_STATE] == STATE_UP;
		difference_add(c->found, DIFFERENCE_STATE, loss,
			       loss ? cost_of(c, index, "has a NIC less").text :
				      NO_WORSE,
			       "%s is %s, not %s", part->name,
			       states[is[FACT_STATE]], states[was[FACT_STATE]]);
	}
	if (fact_differs(usual, part, FACT_LINK_LAYER))
		difference_add(
			c->found, DIFFERENCE_LINK_LAYER, true,
			cost_of(c, index, "cannot reach its peers over it")
				.text,
			"%s is %s, not %s", part->name,
			link_layer_names[is[FACT_LINK_LAYER]],
			link_layer_names[was[FACT_LINK_LAYER]]);
	if (fact_differs(usual, part, FACT_MEMBERS_UP)) {
		loss = is[FACT_MEMBERS_UP] < was[FACT_MEMBERS_UP];
		difference_add(
			c->found, DIFFERENCE_STATE, loss,
			loss ? cost_of(c, index, "has a link less").text :
			       NO_WORSE,
			"the bond of %s has %u of its members up, not %u",
			part->name, is[FACT_MEMBERS_UP] - 1,
			was[FACT_MEMBERS_UP] - 1);
	}
	if (fact_differs(usual, part, speed))
		difference_add(
			c->found, DIFFERENCE_SPEED, is[speed] < was[speed],
			cost_of_speed(c, index, was[speed], is[speed]).text,
			"%s runs at %s Gb/s, not %s", part->name,
			decimal_text(is[speed]).text,
			decimal_text(was[speed]).text);
	if (fact_differs(usual, part, FACT_ADDRESS)) {
		loss = is[FACT_ADDRESS] < was[FACT_ADDRESS];
		difference_add(c->found, DIFFERENCE_ADDRESS, loss,
			       loss ? cost_of(c, index,
					      "cannot use it through libfabric")
					       .text :
				      NO_WORSE,
			       "%s has %s%s", part->name,
			       addresses[is[FACT_ADDRESS]],
			       loss ? "" : ", which is unusual");
	}
}

struct link_text {
	char text[48];
};

/* What sets it apart from the other. */
static struct link_text link_text(struct pcie_link link, struct pcie_link other)
{
	struct link_text out = {""};

	if (link.mts != other.mts)
		text_append(out.text, sizeof(out.text), "%s GT/s",
			    decimal_text(link.mts).text);
	if (link.lanes != other.lanes)
		text_append(out.text, sizeof(out.text), "%sx%u",
			    out.text[0] ? " " : "", link.lanes);
	return out;
}

static void report_link(const struct comparison *c, size_t index,
			const char *relation, struct pcie_link was,
			struct pcie_link is)
{
	uint64_t usual = (uint64_t) was.mts * was.lanes,
		 here = (uint64_t) is.mts * is.lanes;

	difference_add(c->found, DIFFERENCE_PCIE, here < usual,
		       cost_of_speed(c, index, usual, here).text,
		       "the PCIe link %s %s is %s, not %s", relation,
		       name_of(c, counterpart(c, index)),
		       link_text(is, was).text, link_text(was, is).text);
}

/* A card's ports share its link, and a switch's cards its uplink. */
static bool is_told_earlier(const struct comparison *c, size_t index,
			    bool uplink)
{
	const struct profile_part *part = counterpart(c, index);

	for (size_t i = 0; i < index; i++) {
		const struct profile_part *other = counterpart(c, i);

		if (other &&
		    (uplink ? other->uplink == part->uplink &&
				      fact_differs(&c->usual->parts[i], other,
						   FACT_UPLINK) :
			      pci_card(other->addr) == pci_card(part->addr) &&
				      other->facts[FACT_PCIE_LANES]))
			return true;
	}
	return false;
}

static void compare_links(const struct comparison *c, size_t index)
{
	const struct profile_part *usual = &c->usual->parts[index],
				  *part = counterpart(c, index);
	bool speed = fact_differs(usual, part, FACT_PCIE_MTS),
	     width = fact_differs(usual, part, FACT_PCIE_LANES);

	/* What does not differ, or is unknown, cancels out as a 1. */
	if ((speed || width) && !is_told_earlier(c, index, false))
		report_link(c, index, "of",
			    (struct pcie_link){
				    speed ? usual->facts[FACT_PCIE_MTS] : 1,
				    width ? usual->facts[FACT_PCIE_LANES] : 1},
			    (struct pcie_link){
				    speed ? part->facts[FACT_PCIE_MTS] : 1,
				    width ? part->facts[FACT_PCIE_LANES] : 1});
	if (fact_differs(usual, part, FACT_UPLINK) &&
	    !is_told_earlier(c, index, true))
		report_link(c, index, "above",
			    uplink_of_fact(usual->facts[FACT_UPLINK]),
			    uplink_of_fact(part->facts[FACT_UPLINK]));
}

static void compare_card(const struct comparison *c, size_t index)
{
	const struct profile_part *usual = &c->usual->parts[index],
				  *part = counterpart(c, index);

	if (usual->slot != part->slot)
		difference_add(
			c->found, DIFFERENCE_SLOT, true,
			cost_of(c, index, "has another path to the network")
				.text,
			"%s is in another slot (%s, not %s)", name_of(c, part),
			pci_text(part->addr).text, pci_text(usual->addr).text);
	if (fact_differs(usual, part, FACT_MODEL))
		difference_add(c->found, DIFFERENCE_MODEL, false,
			       "it may need other firmware and tuning",
			       "%s is of model %s, not %s", name_of(c, part),
			       model_text(part->facts[FACT_MODEL]).text,
			       model_text(usual->facts[FACT_MODEL]).text);
}

static bool is_renamed(const struct comparison *c, size_t index)
{
	const struct profile_part *part = counterpart(c, index);

	return part && !part->is_gpu &&
	       strcmp(part->name, c->usual->parts[index].name) != 0;
}

static size_t find_swapped(const struct comparison *c, size_t index)
{
	for (size_t i = 0; i < c->usual->count; i++)
		if (is_renamed(c, i) &&
		    !strcmp(counterpart(c, i)->name,
			    c->usual->parts[index].name) &&
		    !strcmp(counterpart(c, index)->name,
			    c->usual->parts[i].name))
			return i;
	return NO_PART;
}

/* One missing card renames all after it, which is worth one line. */
static void compare_names(const struct comparison *c)
{
	const struct profile_part *parts = c->usual->parts;
	size_t first = NO_PART, count = 0;
	char more[64] = "";

	for (size_t i = 0; i < c->usual->count; i++) {
		size_t other;

		if (!is_renamed(c, i))
			continue;
		other = find_swapped(c, i);
		if (other == NO_PART && !count++)
			first = i;
		else if (other != NO_PART && other > i)
			difference_add(c->found, DIFFERENCE_SWAPPED_NAMES, true,
				       NAME_COST,
				       "%s and %s have swapped names",
				       parts[i].name, parts[other].name);
	}
	if (count > 1)
		snprintf(more, sizeof(more), ", and %zu more %s renamed",
			 count - 1, count == 2 ? "is" : "are");
	if (count)
		difference_add(c->found, DIFFERENCE_NAMES, true, NAME_COST,
			       "the usual %s is called %s%s", parts[first].name,
			       counterpart(c, first)->name, more);
}

/* Whether the GPU has gone over to a NIC that the usual node is short of. */
static bool has_gained_nic(const struct comparison *c, size_t gpu)
{
	size_t nic = counterpart(c, gpu)->partner[c->knowledge], usual;

	if (nic == NO_PART)
		return false;
	usual = c->match.in_usual[nic];
	return usual == NO_PART ||
	       c->node->parts[nic].facts[FACT_RATE] >
		       c->usual->parts[usual].facts[FACT_RATE];
}

/* With a GPU more or less, the NICs are dealt anew as a matter of course. */
static void compare_pairings(const struct comparison *c)
{
	for (size_t gpu = 0;
	     c->usual->gpu_count == c->node->gpu_count && gpu < c->usual->count;
	     gpu++) {
		const struct profile_part *usual_nic;

		if (!has_other_nic(c, gpu) || c->told[gpu] ||
		    has_gained_nic(c, gpu))
			continue;
		usual_nic = counterpart(
			c, c->usual->parts[gpu].partner[c->knowledge]);
		if (usual_nic)
			difference_add(c->found, DIFFERENCE_NIC, true,
				       "its traffic may cross rails",
				       "%s, rather than %s",
				       new_nic_text(c, gpu).text,
				       usual_nic->name);
	}
}

void differences_find(struct differences *differences,
		      const struct profile *usual, const struct profile *node)
{
	struct comparison c = {.found = differences,
			       .usual = usual,
			       .node = node,
			       .knowledge = usual->knowledge < node->knowledge ?
						    usual->knowledge :
						    node->knowledge};

	match_make(&c.match, usual, node);
	need_memory(ARRAY_NEW(c.told, usual->count));
	for (size_t i = 0; i < usual->count; i++) {
		if (!counterpart(&c, i)) {
			report_missing(&c, i);
			continue;
		}
		compare_card(&c, i);
		compare_port(&c, i);
		compare_links(&c, i);
	}
	for (size_t i = 0; i < node->count; i++)
		if (c.match.in_usual[i] == NO_PART)
			difference_add(differences,
				       node->parts[i].is_gpu ?
					       DIFFERENCE_EXTRA_GPU :
					       DIFFERENCE_EXTRA_NIC,
				       false, NO_WORSE, "%s (%s) is extra",
				       node->parts[i].name,
				       pci_text(node->parts[i].addr).text);
	compare_names(&c);
	compare_pairings(&c);
	if (usual->numa_count && node->numa_count &&
	    usual->numa_count != node->numa_count)
		difference_add(differences, DIFFERENCE_NUMA, true,
			       "bindings mean other CPUs here",
			       "the number of NUMA nodes is %zu, not %zu",
			       node->numa_count, usual->numa_count);
	free(c.told);
	match_free(&c.match);
}
