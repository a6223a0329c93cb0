/* SPDX-License-Identifier: BSD-2-Clause */
/* What must hold on any machine, tried on random ones from fixed seeds. */
#include "check.h"
#include "invariants.h"
#include "policy/plan.h"
#include "random_machine.h"

#ifndef SEEDS
#define SEEDS 1500
#endif

/* Fails the test with the first seed for which the property has a fault. */
static void check_seeds(const char *(*fault_in)(struct sketch *sketch))
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		struct sketch sketch = random_sketch(seed);
		const char *fault = fault_in(&sketch);

		if (fault) {
			print_sketch(&sketch);
			fail_msg("seed %u: %s", seed, fault);
		}
	}
}

static void plan_by_auto(const struct sketch *sketch)
{
	build_sketch(sketch);
	assert_int_equal(decide("auto", "cpu"), 0);
}

static void plan_list(const struct sketch *sketch)
{
	build_sketch(sketch);
	add_sketch_list(sketch);
	assert_int_equal(decide_for_list(sketch->policy, sketch->target), 0);
}

static const char *fault_in_list(struct sketch *sketch)
{
	const char *fault;

	plan_list(sketch);
	fault = fault_in_plan();
	return fault ? fault : fault_in_applying(sketch->limit);
}

TEST(a_sorted_list_is_a_permutation_and_a_limit_never_empties_it)
{
	check_seeds(fault_in_list);
}

struct outcome {
	char text[4096];
};

/* By address, since the names differ from build to build. */
static void describe_order(struct outcome *outcome,
			   const struct nic_ranking *ranking, size_t count)
{
	text_append(outcome->text, sizeof(outcome->text),
		    " %zu:", ranking->assigned_count);
	for (size_t i = 0; i < count; i++)
		append_word(outcome->text, sizeof(outcome->text),
			    pci_text(ranking->candidates[i].nic->addr).text);
}

/* After a map's line the NICs go by name, so there only the own ones count. */
static struct outcome outcome_of_orders(size_t count)
{
	struct outcome outcome = {""};

	for (size_t n = 0; n < count; n++) {
		const struct nic_ranking *ranking = &fixture.plan.rankings[n];

		describe_order(&outcome, ranking,
			       fixture.plan.input.policy == POLICY_MANUAL ?
				       ranking->assigned_count :
				       machine->nic_count);
	}
	return outcome;
}

static const char *fault_in_shuffling(struct sketch *sketch)
{
	struct outcome first;

	plan_list(sketch);
	first = outcome_of_orders(fixture.plan.count);
	plan_list(sketch);
	return strcmp(first.text, outcome_of_orders(fixture.plan.count).text) ?
		       "other names and another order gave another plan" :
		       NULL;
}

TEST(the_order_of_the_input_does_not_matter)
{
	check_seeds(fault_in_shuffling);
}

/* No process talks to another, so each must work out the same for every GPU. */
static const char *fault_in_other_ranks(struct sketch *sketch)
{
	struct outcome first;

	plan_list(sketch);
	first = outcome_of_orders(machine->gpu_count);
	process->local_rank++;
	process->pid++;
	process->binding = machine->numas[0].cpus;
	decide_for_list(sketch->policy, "gpu:rank");
	return strcmp(first.text, outcome_of_orders(machine->gpu_count).text) ?
		       "another rank has another plan for the GPUs" :
		       NULL;
}

TEST(every_rank_makes_the_same_plan)
{
	check_seeds(fault_in_other_ranks);
}

static const char *fault_in_link_layers(struct sketch *sketch)
{
	const struct plan *plan = &fixture.plan;

	plan_by_auto(sketch);
	for (size_t n = 0; n < plan->count; n++)
		for (size_t i = 0; i < plan->rankings[n].assigned_count; i++)
			if (plan->rankings[n].candidates[i].nic->link_layer !=
			    plan->rankings[0].candidates[0].nic->link_layer)
				return "own NICs are on two link layers";
	return NULL;
}

TEST(all_own_nics_are_on_one_link_layer)
{
	check_seeds(fault_in_link_layers);
}

static const char *fault_in_addresses(struct sketch *sketch)
{
	unsigned int kinds = 0;

	plan_list(sketch);
	for (size_t n = 0; n < fixture.plan.count; n++) {
		const struct nic_ranking *ranking = &fixture.plan.rankings[n];

		for (size_t i = 0;
		     i < ranking->assigned_count && !ranking->in_other_pod; i++)
			kinds |= 1U << ranking->candidates[i].nic->address;
	}
	return kinds & (kinds - 1) ? "own NICs have two kinds of address" :
				     NULL;
}

TEST(own_nics_in_the_plan_for_libfabric_never_mix_kinds_of_address)
{
	check_seeds(fault_in_addresses);
}

/* Sets of the sketch's NICs are bits. */
static unsigned int bit_of(const struct sketch *sketch, const struct nic *nic)
{
	return 1U << sketch_index_of(sketch, nic);
}

/* The usable NICs that the last plan has on the job's network. */
static unsigned int network_of(const struct sketch *sketch)
{
	const struct nic_candidate *candidates =
		fixture.plan.rankings[0].candidates;
	unsigned int network = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (candidates[i].drop_reason == DROP_NONE)
			network |= bit_of(sketch, candidates[i].nic);
	return network;
}

/* What distance and speed say, from the sketch alone. */
static unsigned int nearest_of(const struct sketch *sketch, unsigned int gpu,
			       unsigned int among)
{
	unsigned int least = UINT32_MAX, fastest = 0, nearest = 0;

	for (unsigned int i = 0; i < sketch->nic_count; i++)
		if (among >> i & 1 && sketch_distance(sketch, gpu, i) < least)
			least = sketch_distance(sketch, gpu, i);
	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		if (sketch_distance(sketch, gpu, i) != least)
			among &= ~(1U << i);
		else if (among >> i & 1 && sketch->nics[i].gbps > fastest)
			fastest = sketch->nics[i].gbps;
	}
	for (unsigned int i = 0; i < sketch->nic_count; i++)
		if (among >> i & 1 && 5 * sketch->nics[i].gbps >= 4 * fastest)
			nearest |= 1U << i;
	return nearest;
}

static const char *fault_in_nearness(struct sketch *sketch)
{
	unsigned int network;

	plan_by_auto(sketch);
	network = network_of(sketch);
	for (unsigned int gpu = 0; gpu < sketch->gpu_count; gpu++) {
		const struct nic_ranking *ranking = &fixture.plan.rankings[gpu];
		unsigned int left = network;

		for (size_t i = 0; left; i++) {
			unsigned int bit =
				bit_of(sketch, ranking->candidates[i].nic);
			unsigned int among =
				i < ranking->assigned_count ? network : left;

			/* Ties go by the fastest, placed or not. */
			if (!(bit & nearest_of(sketch, gpu, among)))
				return "a NIC is ahead of a nearer one";
			left &= ~bit;
		}
	}
	return NULL;
}

TEST(own_nics_are_the_nearest_and_the_network_follows_by_nearness)
{
	check_seeds(fault_in_nearness);
}

static unsigned int phys_ports_of(const struct sketch *sketch,
				  unsigned int nics)
{
	unsigned int phys_ports = 0;

	for (unsigned int i = 0; i < sketch->nic_count; i++)
		if (nics >> i & 1)
			phys_ports |= 1U << sketch->nics[i].phys_port;
	return phys_ports;
}

/* Hall's theorem: any group of GPUs must have as many physical ports between
 * them. */
static bool can_be_matched(const unsigned int *phys_ports, unsigned int count)
{
	for (unsigned int group = 1; group < 1U << count; group++) {
		unsigned int joint = 0;

		for (unsigned int gpu = 0; gpu < count; gpu++)
			if (group >> gpu & 1)
				joint |= phys_ports[gpu];
		if (__builtin_popcount(joint) < __builtin_popcount(group))
			return false;
	}
	return true;
}

/* A quarter of the fastest in any sketch, at which a port counts as down. */
#define MAX_SLOW_GBPS 100

static unsigned int matchable_count;

/*
 * A GPU that has lost its NIC shares one by design, so those with a broken NIC
 * at least as near as their nearest are not judged.
 */
static bool may_have_lost(const struct sketch *sketch, unsigned int gpu,
			  unsigned int nearest)
{
	unsigned int distance = sketch_distance(
		sketch, gpu, (unsigned int) __builtin_ctz(nearest));

	for (unsigned int i = 0; i < sketch->nic_count; i++)
		if ((sketch->nics[i].state != STATE_GOOD ||
		     sketch->nics[i].gbps <= MAX_SLOW_GBPS) &&
		    sketch->nics[i].state != STATE_WITHHELD &&
		    sketch_distance(sketch, gpu, i) <= distance)
			return true;
	return false;
}

static const char *fault_in_sharing(struct sketch *sketch)
{
	unsigned int phys_ports[MAX_GPUS], count = 0, taken = 0;
	bool is_shared = false;

	plan_by_auto(sketch);
	for (unsigned int gpu = 0; gpu < sketch->gpu_count; gpu++) {
		const struct nic_ranking *ranking = &fixture.plan.rankings[gpu];
		unsigned int nearest =
			nearest_of(sketch, gpu, network_of(sketch));

		if (ranking->in_other_pod)
			continue;
		phys_ports[count++] = phys_ports_of(sketch, nearest);
		if (ranking->pick == PICK_FOR_LOST_NIC) {
			if (!may_have_lost(sketch, gpu, nearest))
				return "a GPU is said to have lost a NIC";
			continue;
		}
		for (size_t i = 0; i < ranking->assigned_count; i++) {
			unsigned int phys_port = phys_ports_of(
				sketch,
				bit_of(sketch, ranking->candidates[i].nic));

			is_shared |= taken & phys_port;
			taken |= phys_port;
		}
	}
	if (!can_be_matched(phys_ports, count))
		return NULL;
	matchable_count += count > 1;
	return is_shared ? "GPUs share a port, though each could have one" :
			   NULL;
}

TEST(own_nics_are_disjoint_wherever_the_nearest_suffice)
{
	check_seeds(fault_in_sharing);
	assert_true(matchable_count > SEEDS / 10);
}

/* Whether another working port is of its model, and as fast. */
static bool has_twin(const struct sketch *sketch, const struct nic_sketch *nic)
{
	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		const struct nic_sketch *other = &sketch->nics[i];

		if (other->model == nic->model &&
		    other->ethernet == nic->ethernet &&
		    other->gbps >= nic->gbps &&
		    other->phys_port != nic->phys_port &&
		    other->state == STATE_GOOD)
			return true;
	}
	return false;
}

/* The working NICs that no rule has dropped. */
static unsigned int members_of(const struct sketch *sketch)
{
	unsigned int members = 0;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (nic_is_usable(&machine->nics[i]) &&
		    !machine->nics[i].not_in_provider &&
		    !fixture.plan.verdicts[i].rule)
			members |= bit_of(sketch, &machine->nics[i]);
	return members;
}

/* Returns the NICs that it took down. */
static unsigned int unplug(struct sketch *sketch, unsigned int phys_port)
{
	unsigned int cut = 0;

	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		struct nic_sketch *nic = &sketch->nics[i];

		if (nic->phys_port != phys_port)
			continue;
		nic->state = STATE_DOWN;
		nic->hides_rate = true;
		cut |= 1U << i;
	}
	return cut;
}

static const char *fault_in_failing(struct sketch *sketch)
{
	unsigned int network;

	plan_by_auto(sketch);
	network = members_of(sketch);

	for (unsigned int phys_port = 0; phys_port < sketch->nic_count;
	     phys_port++) {
		struct sketch after = *sketch;
		unsigned int left = network & ~unplug(&after, phys_port);

		/* The last port of a model, or of the network, is no evidence.
		 */
		if (sketch->nics[phys_port].phys_port != phys_port || !left ||
		    !has_twin(sketch, &sketch->nics[phys_port]))
			continue;
		plan_by_auto(&after);
		if (members_of(&after) != left) {
			print_message("with port %u down:\n", phys_port);
			return "a port that went down changed the network";
		}
	}
	return NULL;
}

TEST(a_port_that_goes_down_never_changes_the_network)
{
	check_seeds(fault_in_failing);
}
