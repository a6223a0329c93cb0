/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "common/capture/capture.h"
#include "common/difference/difference.h"
#include "common/fatal.h"
#include "common/text.h"

#define LOOK_FOR_IT "look for it in lspci and the kernel's log"
#define RENAME "correct the udev rules or the driver's order"
#define NAME_COST "lists and maps by name mean other cards here"
#define NO_LOSS "no loss on this node"

/* One that is never a loss has no remedy. */
static const struct difference_kind kinds[] = {
	{"missing-gpu", NULL, LOOK_FOR_IT},
	{"missing-nic", "has a NIC less", LOOK_FOR_IT},
	{"extra-gpu", NULL, NULL},
	{"extra-nic", NULL, NULL},
	{"other-slot", "has another path to the network",
	 "move the card to its usual slot"},
	{"other-model", "may need other firmware and tuning", NULL},
	{"other-state", "has a link less",
	 "check its cable and its switch port, and that no setting or "
	 "container keeps it from the job"},
	{"other-link-layer", "cannot reach its peers over it",
	 "set the port's link type"},
	{"other-speed", NULL,
	 "check its cable, its transceiver and its switch port's speed"},
	{"other-mtu", "may fail to exchange large messages",
	 "give its interface the others' MTU"},
	{"other-address", "cannot use it through libfabric",
	 "give its interface an address"},
	{"other-pcie-link", NULL,
	 "reseat the card, and check its slot, riser and BIOS settings"},
	{"swapped-names", NULL, RENAME},
	{"other-names", NULL, "bring back any missing card, or " RENAME},
	{"other-nic", NULL, "see why in fi_affinity explain"},
	{"other-rail", NULL, "check the NIC's cable and its address"},
	{"other-routing", "gives every rank the same list of NICs",
	 "give it the others' routes and sysctls; fi_affinity show names them"},
	{"other-numa", "binds ranks to other CPUs",
	 "check the BIOS's NUMA settings"},
	{"other-kind", NULL, "give --expect a capture of this kind of node"},
};

/* Around a part's name and value.  Other facts read "the KEY of NAME is". */
static const struct phrase {
	const char *key, *before, *verb, *unit;
} phrases[] = {
	{"up", "", "is", ""},
	{"link_layer", "", "is", ""},
	{"model", "", "is of model", ""},
	{"rate_mbps", "", "runs at", " Gb/s"},
	{"address", "the kind of IP address of ", "is", ""},
	{"pcie", "the PCIe link of ", "is", ""},
	{"uplink", "the PCIe link above ", "is", ""},
	{"bond", "the bond of ", "has", " of its members up"},
	{"numa_nodes", "", "has", " NUMA nodes"},
	{"rails", "the test of the rails on ", "gives", ""},
};

const struct difference_kind *difference_kind(const char *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(id, kinds[i].id))
			return &kinds[i];
	return NULL;
}

void difference_add(json_t *differences, const char *id, bool is_loss,
		    const char *cost, struct sentence problem)
{
	json_append(differences,
		    json_pack("{s:s, s:o, s:o, s:b}", "id", id, "problem",
			      json_of_name(problem.text), "cost",
			      json_of_name(cost), "loss", is_loss));
}

/* A GPU keeps its usual number, so that a missing one renames no other. */
static const char *name_of(const struct match *match,
			   const struct profile_part *part)
{
	size_t usual = part->type == TYPE_GPU ?
			       match->in_usual[part - match->node->parts] :
			       NO_PART;

	return usual == NO_PART ? part->name : match->usual->parts[usual].name;
}

static bool has_other_nic(const struct match *match, size_t gpu)
{
	const struct profile_part *here = counterpart(match, gpu);
	size_t nic = here ? match->usual->parts[gpu].partner : NO_PART;

	return nic != NO_PART && here->type == TYPE_GPU &&
	       (here->partner == NO_PART ||
		here->partner != match->in_node[nic]);
}

static struct sentence new_nic_text(const struct match *match, size_t usual)
{
	const struct profile_part *parts = match->node->parts,
				  *gpu = counterpart(match, usual);

	if (gpu->partner == NO_PART)
		return sentence("%s has no NIC", name_of(match, gpu));
	for (const struct profile_part *other = parts;
	     other < parts + match->node->count; other++)
		if (other != gpu && other->partner == gpu->partner)
			return sentence("%s shares %s with %s",
					name_of(match, gpu),
					parts[gpu->partner].name,
					name_of(match, other));
	return sentence("%s uses %s", name_of(match, gpu),
			parts[gpu->partner].name);
}

/* The usual part's GPU goes over to another NIC, or bears the effect. */
static struct sentence cost_of(const struct match *match,
			       const struct profile_part *usual,
			       const char *effect)
{
	if (usual->type != TYPE_NIC)
		return sentence("%s %s", usual->name, effect);
	if (usual->partner == NO_PART)
		return match->usual->gpu_count ?
			       sentence("no GPU has it, but storage may") :
			       sentence("the node %s", effect);
	if (has_other_nic(match, usual->partner))
		return new_nic_text(match, usual->partner);
	return sentence("%s %s", match->usual->parts[usual->partner].name,
			effect);
}

static struct sentence value_text(const struct fact *fact,
				  const struct profile_part *part,
				  uint32_t value)
{
	const struct field *field = fact->field;

	if (field->type == FIELD_FLAG && !strcmp(field->key, "up"))
		return sentence("%s", value > 1	     ? "up" :
				      part->excluded ? "excluded" :
						       "down");
	if (field->type == FIELD_FLAG)
		return sentence("%s", value > 1 ? "true" : "false");
	if (field->type == FIELD_WORD)
		return sentence("%s", field->words[value]);
	if (field->type == FIELD_MODEL)
		return model_text(value);
	if (field->type == FIELD_LINK)
		return fact->is_lanes ?
			       sentence("x%u", value) :
			       sentence("%s GT/s", decimal_text(value).text);
	return strstr(field->key, "mbps") ?
		       sentence("%s", decimal_text(value).text) :
		       sentence("%u", value);
}

static void report_fact(json_t *found, const struct match *match,
			const struct profile_part *usual,
			const struct profile_part *part, size_t index)
{
	const struct fact *fact = &facts_of(part->type)[index];
	const struct field *field = fact->field;
	const char *key = (fact->within ? fact->within : field)->key;
	const char *effect = difference_kind(field->difference)->effect;
	uint32_t was = usual->facts[index], is = part->facts[index];
	bool is_better = field->compared >= MORE_IS_BETTER &&
			 fact_merit(fact, is) > fact_merit(fact, was);
	struct sentence before = sentence("the %s of ", key),
			share = sentence("gets %.0f%% of that link",
					 100.0 * is / was);
	struct phrase phrase = {key, before.text, "is", ""};

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (!strcmp(key, phrases[i].key))
			phrase = phrases[i];
	difference_add(
		found, field->difference,
		!is_better && field->compared != ANY_WILL_DO,
		is_better ? NO_LOSS :
			    cost_of(match, usual, effect ? effect : share.text)
				    .text,
		sentence("%s%s %s %s%s, not %s", phrase.before,
			 name_of(match, part), phrase.verb,
			 value_text(fact, part, is).text, phrase.unit,
			 value_text(fact, usual, was).text));
}

/* A card's ports share its link, and a switch's cards its uplink. */
static bool was_just_reported(const struct match *match, size_t at,
			      size_t index)
{
	const struct profile_part *part = counterpart(match, at),
				  *last = at ? counterpart(match, at - 1) :
					       NULL;
	const struct fact *fact = &facts_of(part->type)[index], *facts;

	if (fact->field->type != FIELD_LINK || !last ||
	    (fact->within ? last->uplink != part->uplink :
			    pci_card(last->addr) != pci_card(part->addr)))
		return false;
	facts = facts_of(last->type);
	for (size_t i = 0; facts[i].field; i++)
		if (facts[i].field == fact->field &&
		    facts[i].is_lanes == fact->is_lanes)
			return fact_differs(&match->usual->parts[at - 1], last,
					    i);
	return false;
}

static void compare_card(json_t *found, const struct match *match, size_t at)
{
	const struct profile_part *usual = &match->usual->parts[at],
				  *part = counterpart(match, at);
	bool is_gpu = usual->type == TYPE_GPU;
	const char *id = part ? "other-slot" : "missing-nic";

	if (!part) {
		difference_add(found, is_gpu ? "missing-gpu" : id, true,
			       is_gpu ? sentence("jobs get %zu GPUs, not %zu",
						 match->node->gpu_count,
						 match->usual->gpu_count)
						.text :
					cost_of(match, usual,
						difference_kind(id)->effect)
						.text,
			       sentence("%s (%s) is missing", usual->name,
					pci_text(usual->addr).text));
		return;
	}
	if (usual->slot != part->slot)
		difference_add(
			found, id, true,
			cost_of(match, usual, difference_kind(id)->effect).text,
			sentence("%s is in another slot (%s, not %s)",
				 name_of(match, part),
				 pci_text(part->addr).text,
				 pci_text(usual->addr).text));
	for (size_t i = 0; i < MAX_FACTS; i++)
		if (fact_differs(usual, part, i) &&
		    !was_just_reported(match, at, i))
			report_fact(found, match, usual, part, i);
}

static bool is_renamed(const struct match *match, size_t at)
{
	const struct profile_part *usual = &match->usual->parts[at],
				  *part = counterpart(match, at);

	return part && strcmp(usual->name, part->name) != 0 &&
	       (*part_fixed_name(usual) || *part_fixed_name(part));
}

/* One missing card renames all after it, which is worth one line. */
static void compare_names(json_t *found, const struct match *match)
{
	const struct profile_part *parts = match->usual->parts;
	size_t first = 0, last = 0, count = 0;

	for (size_t at = 0; at < match->usual->count; at++) {
		if (!is_renamed(match, at))
			continue;
		last = at;
		if (!count++)
			first = at;
	}
	if (count == 2 &&
	    !strcmp(parts[first].name, counterpart(match, last)->name) &&
	    !strcmp(parts[last].name, counterpart(match, first)->name))
		difference_add(found, "swapped-names", true, NAME_COST,
			       sentence("%s and %s have swapped names",
					parts[first].name, parts[last].name));
	else if (count)
		difference_add(
			found, "other-names", true, NAME_COST,
			sentence("the usual %s is called %s%s",
				 parts[first].name,
				 counterpart(match, first)->name,
				 count == 1 ?
					 "" :
					 sentence(", and %zu more %s renamed",
						  count - 1,
						  count == 2 ? "is" : "are")
						 .text));
}

static void compare_partners(json_t *found, const struct match *match)
{
	for (size_t gpu = 0; gpu < match->usual->count; gpu++) {
		size_t nic = match->usual->parts[gpu].partner;

		if (has_other_nic(match, gpu))
			difference_add(found, "other-nic", true,
				       "its traffic may cross rails",
				       sentence("%s, rather than %s",
						new_nic_text(match, gpu).text,
						match->usual->parts[nic].name));
	}
}

json_t *differences_find(const struct match *match)
{
	const struct profile *usual = match->usual, *node = match->node;
	json_t *found = need_memory(json_array());

	/* Whether the NICs may be dealt anew as a matter of course. */
	bool redealt = usual->knowledge != node->knowledge;

	for (size_t at = 0; at < usual->count; at++) {
		const struct profile_part *part = counterpart(match, at);
		size_t before = json_array_size(found);

		compare_card(found, match, at);
		redealt |= json_array_size(found) > before &&
			   (usual->parts[at].partner != NO_PART ||
			    (part && part->partner != NO_PART));
	}
	for (size_t at = 0; at < node->count; at++) {
		const struct profile_part *part = &node->parts[at];

		if (match->in_usual[at] != NO_PART)
			continue;
		difference_add(found,
			       part->type == TYPE_GPU ? "extra-gpu" :
							"extra-nic",
			       false, NO_LOSS,
			       sentence("%s (%s) is extra", part->name,
					pci_text(part->addr).text));
		redealt |= part->partner != NO_PART;
	}
	compare_names(found, match);
	if (!redealt)
		compare_partners(found, match);
	for (size_t i = 0; i < MAX_FACTS; i++)
		if (fact_differs(&usual->node, &node->node, i))
			report_fact(found, match, &usual->node, &node->node, i);
	return found;
}
