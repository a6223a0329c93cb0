/* SPDX-License-Identifier: BSD-2-Clause */
#include <assert.h>

#include "common/difference/difference.h"
#include "read/pci/health.h"

#define DEVICE_AND_FUNCTION 0xff

#define KNOWS_MODELS 1U	    /* since 0.2 */
#define KNOWS_CARD_LINKS 2U /* since 0.3 */

/* An idle GPU may narrow its link, but fewer lanes than this are a fault. */
#define IDLE_MIN_LANES 4

static size_t list_facts(struct fact *facts, size_t count,
			 const struct field *rows, const struct field *within)
{
	for (const struct field *row = rows; row->key; row++) {
		struct fact fact = {row, (within ? within : row)->key,
				    row->max_count ? row->count_offset :
						     row->offset,
				    false};

		fact.offset += within ? within->offset : 0;
		if (row->type == FIELD_RECORD && !row->max_count)
			count = list_facts(facts, count, row->rows, row);
		if (!row->compared)
			continue;
		assert(count + 2 <= MAX_FACTS);
		facts[count++] = fact;
		fact.is_lanes = true;
		if (row->type == FIELD_LINK)
			facts[count++] = fact;
	}
	return count;
}

const struct fact *facts_of(enum part_type type)
{
	static const struct field *const tables[TYPE_COUNT] = {
		nic_fields, gpu_fields, machine_fields};
	static struct fact facts[TYPE_COUNT][MAX_FACTS + 1];

	if (!facts[type]->field)
		list_facts(facts[type], 0, tables[type], NULL);
	return facts[type];
}

static uint32_t read_fact(const struct fact *fact, const void *value)
{
	const struct pcie_link *link = value;
	const size_t *count = value;

	if (fact->field->max_count)
		return (uint32_t) *count;
	if (fact->field->type == FIELD_LINK)
		return fact->is_lanes ? link->lanes : link->mts;
	return (uint32_t) field_get(fact->field, value) +
	       (fact->field->type == FIELD_FLAG); /* false is known */
}

static void read_facts(struct profile_part *part, const void *record)
{
	const struct fact *facts = facts_of(part->type);

	for (size_t i = 0; facts[i].field; i++)
		part->facts[i] = read_fact(&facts[i], (const char *) record +
							      facts[i].offset);
}

bool fact_differs(const struct profile_part *a, const struct profile_part *b,
		  size_t fact)
{
	return a->facts[fact] && b->facts[fact] &&
	       a->facts[fact] != b->facts[fact];
}

uint32_t fact_merit(const struct fact *fact, uint32_t value)
{
	return fact->field->compared == LESS_IS_BETTER ? 0 - value : value;
}

uint32_t part_model(const struct profile_part *part)
{
	size_t i = 0;

	while (facts_of(part->type)[i].field->type != FIELD_MODEL)
		i++;
	return part->facts[i];
}

const char *part_fixed_name(const struct profile_part *part)
{
	return part->type == TYPE_GPU || hardware_address_in(part->name).len ?
		       "" :
		       part->name;
}

static struct profile_part *add_part(struct profile *profile,
				     enum part_type type, pci_addr_t addr,
				     const struct machine *machine)
{
	const struct device *device = machine_device(machine, addr);
	const struct place *place = device && device->live.depth ?
					    &device->live :
					    machine_place(machine, addr);
	struct profile_part *part = &profile->parts[profile->count++];

	*part = (struct profile_part){.type = type,
				      .addr = addr,
				      .root = place->depth ? place->path[0] :
							     PCI_NONE,
				      .slot = addr & DEVICE_AND_FUNCTION,
				      .partner = NO_PART};
	for (size_t i = 1; i < place->depth; i++)
		part->slot = digest_add(part->slot,
					place->path[i] & DEVICE_AND_FUNCTION);
	return part;
}

/* A card's ports share its link, and a switch's cards its uplink. */
static void forget_shared_links(const struct profile *profile,
				struct profile_part *part,
				struct pcie_link *link, struct uplink *uplink)
{
	part->uplink = uplink->bridge;
	for (const struct profile_part *other = profile->parts; other < part;
	     other++) {
		if (part->type == TYPE_NIC && !other->excluded &&
		    pci_card(other->addr) == pci_card(part->addr))
			*link = (struct pcie_link){0};
		if (other->uplink == part->uplink)
			*uplink = (struct uplink){0};
	}
}

static void forget_idle_link(struct pcie_link *link, struct pcie_link max)
{
	if (link_health(*link, max, true) != LINK_IDLE)
		return;
	link->mts = 0;
	if (link->lanes < max.lanes && link->lanes >= IDLE_MIN_LANES)
		link->lanes = 0;
}

static void add_gpu(struct profile *profile, const struct machine *machine,
		    struct gpu gpu)
{
	struct profile_part *part =
		add_part(profile, TYPE_GPU, gpu.addr, machine);

	snprintf(part->name, sizeof(part->name), "GPU %zu",
		 profile->gpu_count++);
	part->inaccessible = gpu.inaccessible;
	profile->vendor = gpu.vendor;
	forget_idle_link(&gpu.link, gpu.max_link);
	forget_idle_link(&gpu.uplink.link, gpu.uplink.max_link);
	forget_shared_links(profile, part, &gpu.link, &gpu.uplink);
	read_facts(part, &gpu);
}

static void read_rails(struct profile_part *part, const struct machine *machine,
		       const struct nic *nic)
{
	struct subnet lowest = {0}, subnet;

	for (size_t i = 0; i < nic->subnet_count; i++)
		if (subnet_of_network(&nic->subnets[i], &subnet) &&
		    (!lowest.family || subnet_compare(&subnet, &lowest) < 0))
			lowest = subnet;
	if (lowest.family)
		part->rails[BY_IP_SUBNET] =
			need_memory(strdup(subnet_text(&lowest).text));

	/* A port gets its prefix from the subnet manager, once it is up. */
	if (nic->link_layer == LINK_INFINIBAND && nic->up && nic->gid_prefix &&
	    !machine->prefixes_numbered)
		part->rails[BY_IB_PREFIX] =
			text_new("%016" PRIx64, nic->gid_prefix);
}

/* Leaves the speed that the hardware gives, and the bond's live members. */
static void measure_port(struct nic *nic)
{
	nic->override_mbps = 0;
	if (nic->rate_mbps == PLACEHOLDER_MBPS && !nic->interface_mbps &&
	    nic->link_layer == LINK_ETHERNET)
		nic->rate_mbps = 0;
	nic->rate_mbps = nic_mbps(nic);
	nic->bond.member_count = count_members_up(&nic->bond);
}

static void add_nic(struct profile *profile, const struct machine *machine,
		    const struct nic *nic)
{
	struct profile_part *part =
		add_part(profile, TYPE_NIC, nic->addr, machine);

	/* A port that is out of use tells of its card alone. */
	struct nic known = {.model = nic->model};

	if (!nic->excluded && nic->up) {
		known = *nic;
		measure_port(&known);
	} else if (!nic->excluded) {
		known.link_layer = nic->link_layer;
		known.link = nic->link;
		known.uplink = nic->uplink;
	}
	if (machine_gpu(machine, nic->addr)) { /* the GPU tells of them */
		known.link = (struct pcie_link){0};
		known.uplink = (struct uplink){0};
	}
	forget_shared_links(profile, part, &known.link, &known.uplink);
	read_facts(part, &known);
	if (!nic->excluded)
		read_rails(part, machine, nic);

	memcpy(part->name, nic->name, sizeof(part->name));
	part->excluded = nic->excluded;
	part->inaccessible = nic->inaccessible;

	profile->knowledge |= (nic->model ? KNOWS_MODELS : 0) |
			      (nic->card_link.mts ? KNOWS_CARD_LINKS : 0);
}

/* Virtual functions come and go with jobs, so their port stands for them. */
static const struct nic *port_of(const struct machine *machine,
				 const struct nic *nic)
{
	for (size_t i = 0; nic->addr != nic->physfn && i < machine->nic_count;
	     i++)
		if (machine->nics[i].addr == nic->physfn &&
		    machine->nics[i].physfn == nic->physfn &&
		    machine->nics[i].port == nic->port)
			return &machine->nics[i];
	return nic;
}

static int by_place(const void *left, const void *right)
{
	const struct profile_part *a = left, *b = right;

	if (a->addr != b->addr)
		return COMPARE(a->addr, b->addr);
	return a->type != b->type ? COMPARE(a->type, b->type) :
				    strverscmp(a->name, b->name);
}

static struct profile_part *find_port(const struct profile *profile,
				      const struct nic *port)
{
	struct profile_part key = {.addr = port->addr};

	memcpy(key.name, port->name, sizeof(key.name));
	return bsearch(&key, profile->parts, profile->count, sizeof(key),
		       by_place);
}

/* By auto, for a process that may open everything. */
static void find_partners(struct profile *profile, struct machine machine)
{
	static const struct process process = {.local_rank = UNKNOWN};
	static const struct config config;
	struct plan plan;

	machine.nics = need_memory(array_copy(machine.nics, machine.nic_count,
					      sizeof(struct nic)));
	for (size_t i = 0; i < machine.nic_count; i++)
		machine.nics[i].inaccessible = machine.nics[i].not_in_provider =
			false;
	need_resources(
		plan_make(&plan, (struct plan_input){.machine = &machine,
						     .process = &process,
						     .config = &config,
						     .policy = POLICY_AUTO}));
	for (size_t at = 0, number = 0; at < profile->count; at++) {
		struct profile_part *gpu = &profile->parts[at];
		const struct nic_ranking *ranking;

		if (gpu->type != TYPE_GPU)
			continue;
		ranking = &plan.rankings[number++];
		for (size_t i = ranking->assigned_count; i--;) {
			struct profile_part *nic = find_port(
				profile,
				port_of(&machine, ranking->candidates[i].nic));

			gpu->partner = (size_t) (nic - profile->parts);
			if (nic->partner == NO_PART)
				nic->partner = at;
		}
	}
	plan_free(&plan);
	free(machine.nics);
}

void profile_make(struct profile *profile, const struct machine *machine)
{
	struct machine known = *machine;

	*profile = (struct profile){
		.node = {"the node", TYPE_NODE, .partner = NO_PART}};
	if (known.rails.state == RAILS_NO_ANSWER)
		known.rails.state = RAILS_NOT_ASKED;
	read_facts(&profile->node, &known);

	need_memory(ARRAY_NEW(profile->parts,
			      machine->gpu_count + machine->nic_count));
	for (size_t i = 0; i < machine->nic_count; i++)
		if (port_of(machine, &machine->nics[i]) == &machine->nics[i])
			add_nic(profile, machine, &machine->nics[i]);
	for (size_t i = 0; i < machine->gpu_count; i++)
		add_gpu(profile, machine, machine->gpus[i]);
	qsort(profile->parts, profile->count, sizeof(*profile->parts),
	      by_place);
	find_partners(profile, *machine);
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->count; i++)
		for (enum rail_sign sign = 0; sign < RAIL_SIGN_COUNT; sign++)
			free(profile->parts[i].rails[sign]);
	free(profile->parts);
}

/* As many as fit, in the order of their cards. */
static struct sentence cards_text(const struct profile *profile,
				  enum part_type type, const char *noun)
{
	char models[sizeof("xxxx:xxxx, xxxx:xxxx, xxxx:xxxx")] = "";
	size_t count = 0;

	for (size_t i = 0; i < profile->count; i++) {
		uint32_t model = part_model(&profile->parts[i]);

		if (profile->parts[i].type != type)
			continue;
		count++;
		if (model && !strstr(models, model_text(model).text))
			text_append(models, sizeof(models), "%s%s",
				    models[0] ? ", " : "",
				    model_text(model).text);
	}
	return sentence("%zu %s%s%s%s%s", count, noun, count == 1 ? "" : "s",
			models[0] ? " (" : "", models, models[0] ? ")" : "");
}

struct sentence profile_text(const struct profile *profile)
{
	return sentence("%s and %s", cards_text(profile, TYPE_GPU, "GPU").text,
			cards_text(profile, TYPE_NIC, "NIC").text);
}
