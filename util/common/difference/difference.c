/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/difference/difference.h"

#define LOOK_FOR_IT "look for it in lspci and the kernel's log"
#define RENAME "correct the udev rules or the driver's order"
#define NAME_EFFECT "needs other lists and maps"

/* One that is never a loss has neither an effect nor a remedy. */
static const struct difference_kind kinds[] = {
	{"missing-gpu", "is lost to jobs", LOOK_FOR_IT},
	{"missing-nic", "lacks a NIC", LOOK_FOR_IT},
	{"extra-gpu", NULL, NULL},
	{"extra-nic", NULL, NULL},
	{"other-model", NULL, NULL},
	{"other-slot", "has another path to the network",
	 "move the card to its usual slot"},
	{"other-state", "lacks a link",
	 "check its cable, its switch port and its file in /dev/infiniband"},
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
	{"swapped-names", NAME_EFFECT, RENAME},
	{"other-names", NAME_EFFECT, "bring back any missing card, or " RENAME},
	{"other-nic", "may cross rails", "see why in fi_affinity explain"},
	{"other-rail", "may not reach its peers",
	 "check the NIC's cable and its address"},
	{"other-routing", "gives every rank the same list of NICs",
	 "add the route or the sysctl that fi_affinity show names"},
	{"other-numa", "binds ranks to other CPUs",
	 "check the BIOS's NUMA settings"},
	{"other-kind", "may be broken",
	 "give --expect a capture of this kind of node"},
};

/* Around a part's name and value.  Other facts read "the KEY of NAME is". */
static const struct phrase {
	const char *key, *before, *verb, *unit;
} phrases[] = {
	{"up", "", "is", ""},
	{"link_layer", "", "is", ""},
	{"model", "", "is of model", ""},
	{"rate_mbps", "", "runs at", " Gb/s"},
	{"address", "the IP address of ", "is", ""},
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
	return has_other_nic(match, usual->partner) ?
		       new_nic_text(match, usual->partner) :
		       cost_of(match, &match->usual->parts[usual->partner],
			       effect);
}

/* Without an effect it is no loss. */
static void add(struct match *match, const char *id,
		const struct profile_part *usual, const char *effect,
		struct sentence problem)
{
	struct sentence cost = effect ? cost_of(match, usual, effect) :
					sentence("no loss on this node");

	json_append(match->differences,
		    json_pack("{s:s, s:o, s:o, s:b}", "id", id, "problem",
			      json_of_name(problem.text), "cost",
			      json_of_name(cost.text), "loss", effect != NULL));
}

void difference_add(struct match *match, const char *id,
		    const struct profile_part *usual, struct sentence problem)
{
	add(match, id, usual, difference_kind(id)->effect, problem);
}

static struct sentence value_text(const struct profile_part *part, size_t index)
{
	const struct fact *fact = &facts_of(part->type)[index];
	uint32_t value = part->facts[index];
	const struct field *field = fact->field;

	if (!strcmp(fact->key, "up"))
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

static void compare_fact(struct match *match, const struct profile_part *usual,
			 const struct profile_part *part, size_t index)
{
	const struct fact *fact = &facts_of(part->type)[index];
	const struct field *field = fact->field;
	const struct difference_kind *kind = difference_kind(field->difference);
	uint32_t was = usual->facts[index], is = part->facts[index];
	struct sentence before = sentence("the %s of ", fact->key),
			share = sentence("gets %.0f%% of that link",
					 100.0 * is / was);
	const char *effect = kind->effect ? kind->effect : share.text;
	struct phrase phrase = {fact->key, before.text, "is", ""};

	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (!strcmp(fact->key, phrases[i].key))
			phrase = phrases[i];
	if (field->compared == ANY_WILL_DO ||
	    (field->compared != MUST_BE_EQUAL &&
	     fact_merit(fact, is) > fact_merit(fact, was)))
		effect = NULL;
	add(match, kind->id, usual, effect,
	    sentence("%s%s %s %s%s, not %s", phrase.before,
		     name_of(match, part), phrase.verb,
		     value_text(part, index).text, phrase.unit,
		     value_text(usual, index).text));
}

static void compare_part(struct match *match, const struct profile_part *usual,
			 const struct profile_part *part)
{
	if (!part)
		difference_add(match,
			       usual->type == TYPE_GPU ? "missing-gpu" :
							 "missing-nic",
			       usual,
			       sentence("%s (%s) is missing", usual->name,
					pci_text(usual->addr).text));
	else if (usual->slot != part->slot)
		difference_add(match, "other-slot", usual,
			       sentence("%s is in another slot (%s, not %s)",
					name_of(match, part),
					pci_text(part->addr).text,
					pci_text(usual->addr).text));
	for (size_t i = 0; part && i < MAX_FACTS; i++)
		if (fact_differs(usual, part, i))
			compare_fact(match, usual, part, i);
}

/* One missing card renames all after it, which is worth one line. */
static void compare_names(struct match *match)
{
	const char *was[2], *is[2];
	size_t count = 0;

	for (size_t at = 0; at < match->usual->count; at++) {
		const struct profile_part *usual = &match->usual->parts[at],
					  *part = counterpart(match, at);

		if (!part ||
		    !strcmp(part_fixed_name(usual), part_fixed_name(part)))
			continue;
		was[count > 0] = usual->name;
		is[count > 0] = part->name;
		count++;
	}
	if (count == 2 && !strcmp(was[0], is[1]) && !strcmp(was[1], is[0]))
		difference_add(match, "swapped-names", &match->usual->node,
			       sentence("%s and %s have swapped names", was[0],
					was[1]));
	else if (count)
		difference_add(match, "other-names", &match->usual->node,
			       sentence("the usual %s is called %s (%zu "
					"renamed in all)",
					was[0], is[0], count));
}

void differences_find(struct match *match)
{
	const struct profile *usual = match->usual, *node = match->node;

	/* Whether the NICs may be dealt anew as a matter of course. */
	bool redealt = usual->knowledge != node->knowledge;

	for (size_t at = 0; at < usual->count; at++) {
		const struct profile_part *part = counterpart(match, at);
		size_t before = json_array_size(match->differences);

		compare_part(match, &usual->parts[at], part);
		redealt |= json_array_size(match->differences) > before &&
			   (usual->parts[at].partner != NO_PART ||
			    (part && part->partner != NO_PART));
	}
	for (size_t at = 0; at < node->count; at++) {
		const struct profile_part *part = &node->parts[at];
		const char *id =
			part->type == TYPE_GPU ? "extra-gpu" : "extra-nic";

		if (match->in_usual[at] != NO_PART)
			continue;
		difference_add(match, id, &usual->node,
			       sentence("%s (%s) is extra", part->name,
					pci_text(part->addr).text));
		redealt |= part->partner != NO_PART;
	}
	compare_names(match);
	for (size_t at = 0; !redealt && at < usual->count; at++) {
		const struct profile_part *gpu = &usual->parts[at];

		if (has_other_nic(match, at))
			difference_add(
				match, "other-nic", gpu,
				sentence("%s, rather than %s",
					 new_nic_text(match, at).text,
					 usual->parts[gpu->partner].name));
	}
	compare_part(match, &usual->node, &node->node);
}
