/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "common/capture/subnets.h"
#include "common/difference/profile.h"
#include "common/fatal.h"
#include "policy/plan.h"
#include "read/pci/health.h"

#define LANE_BITS 8
#define DEVICE_AND_FUNCTION 0xff

struct pcie_link uplink_of_fact(uint32_t fact)
{
	return (struct pcie_link){fact >> LANE_BITS,
				  fact & ((1 << LANE_BITS) - 1)};
}

static void describe_place(struct profile_part *part,
			   const struct machine *machine)
{
	const struct device *device = machine_device(machine, part->addr);
	const struct place *place = device && device->live.depth ?
					    &device->live :
					    machine_place(machine, part->addr);
	char path[3 * (PLACE_MAX_DEPTH + 1)] = "";

	part->root = place->depth ? place->path[0] : PCI_NONE;
	for (size_t i = 1; i < place->depth; i++)
		text_append(
			path, sizeof(path), "%x/",
			(unsigned int) (place->path[i] & DEVICE_AND_FUNCTION));
	text_append(path, sizeof(path), "%x",
		    (unsigned int) (part->addr & DEVICE_AND_FUNCTION));
	part->slot = text_hash(path);
}

/* Of an idle GPU's link, only a full width is a fact. */
static void describe_links(struct profile_part *part, struct pcie_link link,
			   struct pcie_link max, const struct uplink *uplink)
{
	bool idle = link_health(link, max, part->is_gpu) == LINK_IDLE;

	part->facts[FACT_PCIE_MTS] = idle ? 0 : link.mts;
	part->facts[FACT_PCIE_LANES] =
		idle && link.lanes < max.lanes ? 0 : link.lanes;
	part->uplink = uplink->bridge;
	if (link_health(uplink->link, uplink->max_link, part->is_gpu) !=
	    LINK_IDLE)
		part->facts[FACT_UPLINK] =
			uplink->link.mts << LANE_BITS | uplink->link.lanes;
}

static void describe_rails(struct profile_part *part,
			   const struct machine *machine, const struct nic *nic)
{
	struct subnet *lowest = &part->rails[BY_IP_SUBNET], subnet;
	uint64_t prefix = htobe64(nic->gid_prefix);

	for (size_t i = 0; i < nic->subnet_count; i++)
		if (subnet_of_network(&nic->subnets[i], &subnet) &&
		    (!lowest->family || subnet_compare(&subnet, lowest) < 0))
			*lowest = subnet;

	/* A port gets its prefix from the subnet manager, once it is up. */
	if (nic->link_layer != LINK_INFINIBAND || !nic->up || !prefix ||
	    machine->prefixes_numbered)
		return;
	part->rails[BY_IB_PREFIX] =
		(struct subnet){.family = AF_INET6, .prefix = 64};
	memcpy(part->rails[BY_IB_PREFIX].address, &prefix, sizeof(prefix));
}

/* What the hardware says, whatever a setting puts in its place. */
static uint32_t measured_mbps(struct nic nic, enum knowledge knowledge)
{
	nic.override_mbps = 0;
	if (knowledge == FIRST_RELEASE)
		nic.interface_mbps = 0;
	return (uint32_t) nic_mbps(&nic);
}

static enum knowledge knowledge_of(const struct nic *nic)
{
	return nic->model || nic->address ? EVERY_FACT : FIRST_RELEASE;
}

static void describe_nic(struct profile_part *part,
			 const struct machine *machine, const struct nic *nic)
{
	uint32_t *facts = part->facts;

	memcpy(part->name, nic->name, sizeof(part->name));
	part->addr = nic->addr;
	facts[FACT_MODEL] = nic->model;
	facts[FACT_STATE] = nic->excluded ? STATE_EXCLUDED :
			    nic->up	  ? STATE_UP :
					    STATE_DOWN;
	if (nic->excluded)
		return;
	facts[FACT_LINK_LAYER] = nic->link_layer;
	if (!machine_gpu(machine, nic->addr))
		describe_links(part, nic->link, nic->max_link, &nic->uplink);
	describe_rails(part, machine, nic);
	if (!nic->up)
		return;
	facts[FACT_RATE] = measured_mbps(*nic, FIRST_RELEASE);
	if (knowledge_of(nic) == EVERY_FACT)
		facts[FACT_MBPS] = measured_mbps(*nic, EVERY_FACT);
	facts[FACT_ADDRESS] = nic->address;
	facts[FACT_MEMBERS_UP] = nic->bond.member_count > 0;
	for (size_t i = 0; i < nic->bond.member_count; i++)
		facts[FACT_MEMBERS_UP] += nic->bond.members[i].up;
}

static void describe_gpu(struct profile_part *part,
			 const struct machine *machine, const struct gpu *gpu)
{
	snprintf(part->name, sizeof(part->name), "GPU %td",
		 gpu - machine->gpus);
	part->is_gpu = true;
	part->addr = gpu->addr;
	part->facts[FACT_MODEL] = gpu->model;
	describe_links(part, gpu->link, gpu->max_link, &gpu->uplink);
}

/* Virtual functions come and go with jobs, so their port stands for them. */
static const struct nic *port_of(const struct machine *machine,
				 const struct nic *nic)
{
	for (size_t i = 0; nic->addr != nic->physfn && i < machine->nic_count;
	     i++)
		if (machine->nics[i].addr == nic->physfn &&
		    nics_share_phys_port(&machine->nics[i], nic))
			return &machine->nics[i];
	return nic;
}

static int by_place(const void *left, const void *right)
{
	const struct profile_part *a = left, *b = right;

	if (a->addr != b->addr)
		return COMPARE(a->addr, b->addr);
	return a->is_gpu != b->is_gpu ? COMPARE(a->is_gpu, b->is_gpu) :
					strverscmp(a->name, b->name);
}

static size_t index_of_nic(const struct profile *profile,
			   const struct machine *machine, const struct nic *nic)
{
	const struct nic *port = port_of(machine, nic);
	struct profile_part key = {.addr = port->addr};
	const struct profile_part *found;

	memcpy(key.name, port->name, sizeof(key.name));
	found = bsearch(&key, profile->parts, profile->count, sizeof(key),
			by_place);
	return (size_t) (found - profile->parts);
}

/* As a process that may open everything would see it.  It shares the rest. */
static struct machine copy_for_planning(const struct machine *machine,
					enum knowledge knowledge)
{
	struct machine copy = *machine;

	copy.nics = need_memory(array_copy(machine->nics, machine->nic_count,
					   sizeof(struct nic)));
	for (struct nic *nic = copy.nics; nic < copy.nics + copy.nic_count;
	     nic++) {
		nic->inaccessible = nic->not_in_provider = false;
		if (knowledge == EVERY_FACT)
			continue;
		nic->interface_mbps = nic->model = 0;
		nic->data_direct = PCI_NONE;
		nic->default_route = false;
		nic->network_named = NOT_NAMED;
	}
	return copy;
}

static void find_partners(struct profile *profile,
			  const struct machine *machine,
			  enum knowledge knowledge)
{
	static const struct process process = {.local_rank = UNKNOWN};
	static const struct config config;
	struct machine copy = copy_for_planning(machine, knowledge);
	struct profile_part *parts = profile->parts;
	const struct nic_ranking *ranking;
	struct plan plan;

	need_resources(
		plan_make(&plan, (struct plan_input){.machine = &copy,
						     .process = &process,
						     .config = &config,
						     .policy = POLICY_AUTO}));
	for (size_t i = 0; i < profile->count; i++)
		parts[i].partner[knowledge] = NO_PART;
	ranking = plan.rankings;
	for (size_t gpu = 0; gpu < profile->count; gpu++) {
		if (!parts[gpu].is_gpu)
			continue;
		for (size_t i = 0; i < ranking->assigned_count; i++) {
			size_t nic = index_of_nic(profile, &copy,
						  ranking->candidates[i].nic);

			if (!i)
				parts[gpu].partner[knowledge] = nic;
			if (parts[nic].partner[knowledge] == NO_PART)
				parts[nic].partner[knowledge] = gpu;
		}
		ranking++;
	}
	plan_free(&plan);
	free(copy.nics);
}

void profile_make(struct profile *profile, const struct machine *machine)
{
	size_t ports = 0;

	*profile = (struct profile){.gpu_count = machine->gpu_count,
				    .numa_count = machine->numa_count};
	for (size_t i = 0; i < machine->nic_count; i++)
		ports += port_of(machine, &machine->nics[i]) ==
			 &machine->nics[i];
	need_memory(ARRAY_NEW(profile->parts, machine->gpu_count + ports));

	for (size_t i = 0; i < machine->gpu_count; i++) {
		describe_gpu(&profile->parts[profile->count++], machine,
			     &machine->gpus[i]);
		profile->vendor = machine->gpus[i].vendor;
	}
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];

		if (port_of(machine, nic) == nic)
			describe_nic(&profile->parts[profile->count++], machine,
				     nic);
		if (knowledge_of(nic) == EVERY_FACT)
			profile->knowledge = EVERY_FACT;
	}
	for (size_t i = 0; i < profile->count; i++)
		describe_place(&profile->parts[i], machine);
	qsort(profile->parts, profile->count, sizeof(*profile->parts),
	      by_place);
	find_partners(profile, machine, FIRST_RELEASE);
	find_partners(profile, machine, EVERY_FACT);
}

void profile_free(struct profile *profile)
{
	free(profile->parts);
}

const struct profile_part *partner_of(const struct profile *profile,
				      const struct profile_part *part)
{
	size_t partner = part->partner[profile->knowledge];

	return partner == NO_PART ? NULL : &profile->parts[partner];
}

bool fact_differs(const struct profile_part *a, const struct profile_part *b,
		  enum fact fact)
{
	return a->facts[fact] && b->facts[fact] &&
	       a->facts[fact] != b->facts[fact];
}

struct profile_text model_text(uint32_t model)
{
	struct profile_text out;

	snprintf(out.text, sizeof(out.text), "%04x:%04x", model >> 16,
		 model & UINT16_MAX);
	return out;
}

/* With the first few models, in the order of their cards. */
static void append_cards(struct profile_text *out,
			 const struct profile *profile, bool gpus)
{
	size_t count = gpus ? profile->gpu_count :
			      profile->count - profile->gpu_count,
	       shown = 0;
	uint32_t models[3];

	text_append(out->text, sizeof(out->text), "%zu %s%s", count,
		    gpus ? "GPU" : "NIC", count == 1 ? "" : "s");
	for (size_t i = 0; i < profile->count && shown < ARRAY_SIZE(models);
	     i++) {
		uint32_t model = profile->parts[i].facts[FACT_MODEL];
		bool is_new = model && profile->parts[i].is_gpu == gpus;

		for (size_t j = 0; j < shown; j++)
			is_new &= models[j] != model;
		if (!is_new)
			continue;
		text_append(out->text, sizeof(out->text), "%s%s",
			    shown ? ", " : " (", model_text(model).text);
		models[shown++] = model;
	}
	if (shown)
		text_append(out->text, sizeof(out->text), ")");
}

struct profile_text profile_text(const struct profile *profile)
{
	struct profile_text out = {""};

	append_cards(&out, profile, true);
	text_append(out.text, sizeof(out.text), " and ");
	append_cards(&out, profile, false);
	return out;
}
