/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Which NICs form the job's network.  A wrong network hangs a job, and the best
 * evidence for the right one is where the builder put the cards.  The rules
 * count cards, up or down, so that a failure does not move a node away from its
 * peers.
 */

#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

#define FULL_WIDTH 16

/* The ports of one link layer, PCI id and maximum PCIe link. */
struct model {
	const struct nic *sample;   /* the first in PCI order */
	size_t cards, cards_beside; /* of those still in the network */
	uint64_t fastest_mbps;
	bool works;
};

/* A port, as the rules see it. */
struct member {
	const struct port *port;
	struct model *model;
	bool works;
	uint64_t mbps; /* 0 if unknown */
	bool beside;   /* see is_beside_gpu() */
	bool in, kept; /* before the current rule, and by it */
	const struct model *card_counted_for;
};

struct network {
	const struct layout *layout;
	struct member *members; /* in the order of the ports */
	struct model *models;
	size_t model_count;
	size_t cards, cards_beside;
};

#define for_each_member(each, network)                                         \
	for (struct member * (each) = (network)->members;                      \
	     (each) < (network)->members + (network)->layout->count; (each)++) \
		if ((each)->in)

#define for_each_model(each, network)                                          \
	for (struct model * (each) = (network)->models;                        \
	     (each) < (network)->models + (network)->model_count; (each)++)

static struct distance distance_of(const struct network *network, size_t gpu,
				   const struct member *member)
{
	return network->layout->plan->rankings[gpu]
		.candidates[member - network->members]
		.distance;
}

static struct member *card_of(const struct network *network,
			      const struct member *member)
{
	return &network->members[member->port->card - network->layout->ports];
}

/* A card with ports of two link layers counts for both models, and once in all.
 */
static void count_cards(struct network *network)
{
	network->cards = network->cards_beside = 0;
	for_each_member(member, network)
		card_of(network, member)->card_counted_for = NULL;

	for_each_model(model, network) {
		*model = (struct model){.sample = model->sample};
		for_each_member(member, network) {
			struct member *card = card_of(network, member);

			if (member->model != model)
				continue;
			model->works |= member->works;
			if (member->works && member->mbps > model->fastest_mbps)
				model->fastest_mbps = member->mbps;
			model->cards += card->card_counted_for != model;
			model->cards_beside +=
				card->card_counted_for != model &&
				member->beside;
			network->cards += !card->card_counted_for;
			network->cards_beside +=
				!card->card_counted_for && member->beside;
			card->card_counted_for = model;
		}
	}
}

static bool is_infiniband(const struct nic *nic)
{
	return nic->link_layer == LINK_INFINIBAND;
}

/* For a GH200 with a RoCE bond, for CPU nodes, and for a GB200 on RoCE. */
static bool keep_link_layer(struct network *network)
{
	size_t gpus = network->layout->gpu_count, infiniband = 0, ethernet;
	bool serves_each_gpu[2] = {false}, keep_infiniband;

	for_each_model(model, network) {
		if (is_infiniband(model->sample))
			infiniband += model->cards_beside;
		serves_each_gpu[is_infiniband(model->sample)] |=
			gpus > 1 && model->cards >= gpus &&
			nic_card_link(model->sample).lanes >= FULL_WIDTH;
	}

	/* An InfiniBand card's spare port is often left set to Ethernet. */
	ethernet = network->cards_beside > infiniband ?
			   network->cards_beside - infiniband :
			   0;
	keep_infiniband =
		infiniband != ethernet ?
			infiniband > ethernet :
			serves_each_gpu[true] >= serves_each_gpu[false];
	for_each_member(member, network)
		member->kept =
			is_infiniband(member->port->nic) == keep_infiniband;
	return true;
}

static bool keep_beside(struct network *network)
{
	for_each_member(member, network)
		member->kept = member->beside;
	return true;
}

/* For the DGX A100 and H100, also after a card is replaced by another model. */
static bool keep_card_per_gpu(struct network *network)
{
	for (size_t gpu = 0; gpu < network->layout->gpu_count; gpu++) {
		bool is_served = false;

		for_each_member(member, network)
			is_served |= member->beside &&
				     distance_of(network, gpu, member).kind ==
					     DISTANCE_SWITCH;
		if (!is_served)
			return false;
	}
	return network->cards_beside == network->layout->gpu_count &&
	       keep_beside(network);
}

static bool is_only_nearest(const struct network *network,
			    const struct member *routed)
{
	for (size_t gpu = 0; gpu < network->layout->gpu_count; gpu++) {
		bool has_other = false;

		for_each_member(member, network)
			has_other |=
				member->kept &&
				distance_compare(
					distance_of(network, gpu, member),
					distance_of(network, gpu, routed)) <= 0;
		if (!has_other)
			return true;
	}
	return false;
}

/* For Oracle's A10, whose front end is a card like its cluster's. */
static bool drop_front_end(struct network *network)
{
	const struct member *routed = NULL;
	bool has_equal = false;

	for_each_member(member, network) {
		if (!member->port->nic->default_route)
			continue;
		if (routed &&
		    routed->port->phys_port != member->port->phys_port)
			return false;
		routed = member;
	}
	if (!routed || is_infiniband(routed->port->nic) ||
	    routed->port->nic->shares_subnet)
		return false;

	for_each_member(member, network) {
		member->kept =
			member->port->phys_port != routed->port->phys_port;
		has_equal |= member->kept &&
			     nic_card_link(member->port->nic).lanes >=
				     nic_card_link(routed->port->nic).lanes;
	}
	return has_equal && !is_only_nearest(network, routed);
}

static int compare_models(const struct model *a, const struct model *b)
{
	uint64_t total_a = a->cards * pcie_mbps(nic_card_link(a->sample));
	uint64_t total_b = b->cards * pcie_mbps(nic_card_link(b->sample));

	if (total_a != total_b)
		return COMPARE(total_a, total_b);
	return a->fastest_mbps != b->fastest_mbps ?
		       COMPARE(a->fastest_mbps, b->fastest_mbps) :
		       nic_compare(b->sample, a->sample);
}

/* For the Lenovo SR675 and the Dell R7525, which have a DPU or a slow card too.
 */
static bool keep_main_model(struct network *network)
{
	const struct model *best = NULL;
	uint64_t fastest = 0;
	size_t most = 0;

	for_each_model(model, network)
		if (model->cards_beside > most)
			most = model->cards_beside;
	for_each_model(model, network)
		if (model->cards_beside == most &&
		    model->fastest_mbps > fastest)
			fastest = model->fastest_mbps;

	/* A model of unknown speed is not known to be slow. */
	for_each_model(model, network)
		if (model->works && model->cards_beside == most &&
		    (!model->fastest_mbps ||
		     model->fastest_mbps > fastest / 4) &&
		    (!best || compare_models(model, best) > 0))
			best = model;

	for_each_member(member, network)
		member->kept = member->model == best;
	return true;
}

/* For an H100 with four rails and two storage cards of their model. */
static bool drop_off_switch(struct network *network)
{
	return 2 * network->cards_beside > network->cards &&
	       keep_beside(network);
}

static bool keep_named(struct network *network)
{
	for_each_member(member, network)
		member->kept = member->port->nic->network_named;
	return true;
}

static const struct rule {
	const char *id;
	const char *reason; /* why a port that it drops is not the job's */

	/* Sets each member's kept, or returns false if it does not apply. */
	bool (*apply)(struct network *network);
	bool is_final;
} rules[] = {
	{"named", "it is not on the network that is named", keep_named, false},
	{"link-layer", "it is not on the node's main link layer",
	 keep_link_layer, false},
	{"card-per-gpu", "each GPU has another card beside it",
	 keep_card_per_gpu, true},
	{"front-end", "it alone has the default route", drop_front_end, false},
	{"main-model", "it is not of the node's main model of card",
	 keep_main_model, false},
	{"off-switch", "most cards are beside GPUs, and it is not",
	 drop_off_switch, false},
};

/* A rule that would leave no working port is skipped. */
static bool applies(struct network *network, const struct rule *rule)
{
	count_cards(network);
	if (rule->apply(network))
		for_each_member(member, network)
			if (member->kept && member->works)
				return true;
	return false;
}

/* With verdicts NULL, it is only a trial. */
static void run_rules(struct network *network, struct nic_verdict *verdicts)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		bool is_final = rules[i].is_final;

		if (!applies(network, &rules[i]))
			continue;
		for_each_member(member, network) {
			size_t index = (size_t) (member - network->members);

			member->in = member->kept;
			is_final |= member->works &&
				    member->port->nic->network_named ==
					    NAMED_ITSELF;
			if (member->in || !verdicts)
				continue;
			verdicts[index].rule = rules[i].id;
			verdicts[index].reason = rules[i].reason;
			network->layout->ports[index].rules_passed = i;
		}
		if (is_final)
			return;

		/* A link layer that is named replaces the rule that finds one.
		 */
		i += rules[i].apply == keep_named;
	}
}

/* A narrow, slow card under a GPU's switch is there for management. */
static bool is_beside_gpu(const struct network *network,
			  const struct member *member)
{
	const struct model *own = member->model;

	for_each_model(model, network)
		if (own->fastest_mbps &&
		    own->fastest_mbps <= model->fastest_mbps / 4 &&
		    nic_card_link(own->sample).lanes <
			    nic_card_link(model->sample).lanes)
			return false;

	for (size_t gpu = 0; gpu < network->layout->gpu_count; gpu++)
		if (distance_of(network, gpu, member).kind == DISTANCE_SWITCH)
			return true;
	return false;
}

/* A model without a working port was never cabled. */
static void admit(struct network *network, bool as_if_all_up)
{
	const struct machine *machine = network->layout->plan->input.machine;
	bool host_has_one = false;

	for (size_t i = 0; i < network->layout->count; i++) {
		struct member *member = &network->members[i];
		const struct nic *nic = member->port->nic;

		member->works = member->port->presence == PRESENT ||
				(as_if_all_up && !nic->up && !nic->excluded &&
				 !nic->inaccessible);
		member->mbps = nic->up ? nic_mbps(nic) : 0;
		member->in = !machine_gpu(machine, nic->addr);
		host_has_one |= member->in && member->works;
	}

	/* Gaudi's own ports are not the host's to use, unless there is no
	 * other. */
	for (size_t i = 0; i < network->layout->count; i++)
		network->members[i].in |= !host_has_one;

	count_cards(network);
	for_each_member(member, network) {
		const struct nic *nic = member->port->nic;

		/* A port without a link has no rate; only the trial asks for
		 * one. */
		if (!nic->up)
			member->mbps = member->model->fastest_mbps ?
					       member->model->fastest_mbps :
					       pcie_mbps(nic_card_link(nic));
		member->beside = is_beside_gpu(network, member);
		member->in = member->model->works;
	}
}

static void record_unadmitted(const struct network *network)
{
	static const struct nic_verdict unused = {
		.rule = "unused-model",
		.reason = "no port of its model can be used"};
	static const struct nic_verdict on_gpu = {
		.rule = "gpu-port",
		.reason = "it is a GPU's own port, not the host's"};
	const struct plan *plan = network->layout->plan;

	for (size_t i = 0; i < network->layout->count; i++)
		if (!network->members[i].in)
			plan->verdicts[i] =
				machine_gpu(
					plan->input.machine,
					network->members[i].port->nic->addr) ?
					on_gpu :
					unused;
}

static struct model *find_model(struct network *network, const struct nic *nic)
{
	for_each_model(model, network)
		if (model->sample->link_layer == nic->link_layer &&
		    model->sample->model == nic->model &&
		    nic_card_link(model->sample).mts ==
			    nic_card_link(nic).mts &&
		    nic_card_link(model->sample).lanes ==
			    nic_card_link(nic).lanes)
			return model;

	network->models[network->model_count].sample = nic;
	return &network->models[network->model_count++];
}

static void describe_members(struct network *network)
{
	const struct layout *layout = network->layout;

	for (size_t i = 0; i < layout->count; i++) {
		struct member *member = &network->members[i];

		member->port = &layout->ports[i];
		member->model = find_model(network, member->port->nic);
		if (nic_compare(member->port->nic, member->model->sample) < 0)
			member->model->sample = member->port->nic;
	}
}

/* The peers, whose ports are up, are then on a network that this node lacks. */
static void report_if_network_is_down(struct network *network)
{
	struct plan *plan = network->layout->plan;
	const struct nic *down = NULL;
	bool all_up = true;

	for_each_port(port, network->layout)
		all_up &= port->nic->up;
	if (all_up)
		return;

	admit(network, true);
	run_rules(network, NULL);
	for_each_member(member, network) {
		if (member->port->nic->up || member->port->nic->network_named)
			return;
		down = down ? down : member->port->nic;
	}
	if (down)
		report_add(
			&plan->reports, REPORT_NETWORK_DOWN,
			sentence("bring it up or, if it is unused, name the "
				 "job's network in %s",
				 setting_variable(
					 plan->input.config->settings.provider,
					 SETTING_NETWORK)
					 .text)
				.text,
			"the job's network seems to be that of %s, whose ports "
			"are all down, so this node uses another than its "
			"peers may",
			down->name);
}

int choose_network(struct layout *layout)
{
	struct network network = {.layout = layout};
	int ret = -FI_ENOMEM;

	if (ARRAY_NEW(network.members, layout->count) &&
	    ARRAY_NEW(network.models, layout->count)) {
		describe_members(&network);
		report_if_network_is_down(&network);
		admit(&network, false);
		record_unadmitted(&network);
		run_rules(&network, layout->plan->verdicts);
		for (size_t i = 0; i < layout->count; i++)
			layout->ports[i].in_network = network.members[i].in;
		ret = 0;
	}
	free(network.models);
	free(network.members);
	return ret;
}
