/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether the chosen NICs can reach each other, and are the job's. */
#include "check/check.h"
#include "policy/plan.h"

#define NAMES_SHOWN 4

struct nic_list {
	char text[NAMES_SHOWN * (NIC_NAME_SIZE + 2) + 32];
	size_t count;
};

static void list_add(struct nic_list *list, const struct nic *nic)
{
	if (list->count < NAMES_SHOWN)
		text_append(list->text, sizeof(list->text), "%s%s",
			    list->count ? ", " : "", nic->name);
	list->count++;
}

static const char *list_finish(struct nic_list *list)
{
	if (list->count > NAMES_SHOWN)
		text_append(list->text, sizeof(list->text), " and %zu more",
			    list->count - NAMES_SHOWN);
	return list->text;
}

static void check_one_network(struct findings *findings,
			      const struct choices *choices)
{
	static const char remedy[] = "unless the job spans both networks, name "
				     "its own in FI_VERBS_NIC_AFFINITY_NETWORK";
	const struct nic *first = NULL, *other_layer = NULL,
			 *other_subnet = NULL;

	for (size_t i = 0; i < choices->count; i++) {
		const struct nic *nic = choice_first(&choices->rows[i]);

		if (!first || !nic)
			first = first ? first : nic;
		else if (nic->link_layer != first->link_layer)
			other_layer = nic;
		else if (nic->gid_prefix && first->gid_prefix &&
			 nic->gid_prefix != first->gid_prefix)
			other_subnet = nic;
	}
	if (other_layer)
		add_finding(findings->faults, FINDING_MIXED_LINK_LAYERS, remedy,
			    "the chosen NICs are on different link layers: %s "
			    "is %s and %s is %s",
			    first->name, link_layer_names[first->link_layer],
			    other_layer->name,
			    link_layer_names[other_layer->link_layer]);
	if (other_subnet)
		add_finding(
			findings->faults, FINDING_MIXED_SUBNETS, remedy,
			"the chosen NICs %s and %s are on different subnets",
			first->name, other_subnet->name);
}

/* Where most have none, the site runs its network without. */
static void check_addresses(struct findings *findings,
			    const struct choices *choices, const bool *own)
{
	const struct machine *machine = choices->machine;
	enum address_kind best = ADDRESS_IPV6;
	struct nic_list lacking = {0};
	size_t known = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (own[i] && machine->nics[i].address > best)
			best = machine->nics[i].address;
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];

		if (!own[nic - machine->nics] || !nic->address)
			continue;
		known++;
		if (nic->address != best)
			list_add(&lacking, nic);
	}
	if (!lacking.count)
		return;
	add_finding(2 * lacking.count > known ? findings->notes :
						findings->faults,
		    FINDING_NO_IP_ADDRESS,
		    lacking.count == known ?
			    "none is needed, unless a program connects by IP "
			    "address" :
			    "give an address to each NIC of the job's network",
		    "%s %s no %s address%s", list_finish(&lacking),
		    lacking.count == 1 ? "has" : "have",
		    best == ADDRESS_IPV4 ? "IPv4" : "IP",
		    lacking.count == known ?
			    "" :
			    ", so libfabric's ranks crowd onto the other NICs");
}

/* Whether another card of its model and speed is some GPU's, and it is not. */
static bool is_idle_twin(const struct machine *machine, const bool *own,
			 const struct nic *nic)
{
	bool has_twin = false;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *other = &machine->nics[i];

		if (!own[i])
			continue;
		if (nics_share_card(other, nic))
			return false;
		if (!nic->model || nic->model != other->model)
			continue;
		if (!is_as_fast(nic_effective_mbps(nic),
				nic_effective_mbps(other)))
			return false;
		has_twin = true;
	}
	return has_twin;
}

/* Whether it is a second card for its GPU, where most GPUs have fewer NICs. */
static bool is_odd_spare(const struct choices *choices, const struct nic *nic)
{
	const struct choice *owner = NULL;
	size_t poorer = 0;

	for (size_t i = 0; i < choices->count; i++)
		if (choice_candidate(choices, &choices->rows[i], nic)
				    ->assigned_place > 1 &&
		    !nics_share_card(choices->rows[i].ranking->candidates->nic,
				     nic))
			owner = &choices->rows[i];
	for (size_t i = 0; owner && i < choices->count; i++)
		poorer +=
			choices->rows[i].assigned_count < owner->assigned_count;
	return 2 * poorer > choices->count;
}

static void check_settled(struct findings *findings,
			  const struct choices *choices, const bool *own)
{
	const struct machine *machine = choices->machine;
	struct nic_list unsure = {0};

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = choices->nics[i];

		if (nic->network_named == NAMED_ITSELF)
			return;
		if (choice_candidate(choices, choices->rows, nic)
				    ->drop_reason == DROP_NONE &&
		    (is_idle_twin(machine, own, nic) ||
		     is_odd_spare(choices, nic)))
			list_add(&unsure, nic);
	}
	if (unsure.count)
		add_finding(findings->notes, FINDING_UNSETTLED_NETWORK,
			    "if that is wrong, as for storage ports, name the "
			    "job's NICs or subnets in "
			    "FI_VERBS_NIC_AFFINITY_NETWORK",
			    "%s %s spare, but of the GPUs' own NICs' model and "
			    "speed, and so taken to be on the job's network",
			    list_finish(&unsure),
			    unsure.count == 1 ? "is" : "are");
}

void check_network(struct findings *findings, const struct choices *choices)
{
	bool *own = flag_assigned_nics(choices);

	check_one_network(findings, choices);
	check_addresses(findings, choices, own);
	if (choices->machine->gpu_count && choices->policy != POLICY_MANUAL &&
	    !machine_has_hidden_nic(choices->machine))
		check_settled(findings, choices, own);
	free(own);
}
