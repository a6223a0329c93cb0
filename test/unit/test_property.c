/* SPDX-License-Identifier: BSD-2-Clause */
/* Promises that hold on any machine, tried on seeded random ones. */
#include "check.h"
#include "groups.h"
#include "info/entry.h"
#include "invariants.h"

#define SEEDS 1000
#define MAX_GPUS 6
#define MAX_NICS 8
#define MAX_ENTRIES (3 * MAX_NICS + 4)

/* A place in a regular tree: each level halves what is left. */
struct spot {
	unsigned int package, numa, host_bridge, root_port, inner_switch;
};

struct nic_plan {
	struct spot spot;
	unsigned int gbps, state, entries;
	bool ethernet;
	bool on_previous_card, is_vf;
};

struct plan {
	unsigned int gpu_count, nic_count, limit;
	struct spot gpus[MAX_GPUS];
	struct nic_plan nics[MAX_NICS];
	unsigned int map[2];
	int local_rank;
	unsigned int bound_numa; /* 4 for an unbound process */
	const char *policy;
	char target[16];
};

enum {
	STATE_DOWN,
	STATE_EXCLUDED,
	STATE_WITHHELD,
	STATE_FIRST_GOOD
};

static uint64_t random_state;

/* Not rand(), so that a seed means the same with every C library. */
static unsigned int below(unsigned int bound)
{
	random_state =
		random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (unsigned int) (random_state >> 33) % bound;
}

static void shuffle(unsigned int *order, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		unsigned int j = below(i + 1);

		order[i] = i;
		order[i] = order[j];
		order[j] = i;
	}
}

static struct spot random_spot(void)
{
	struct spot spot;

	spot.package = below(2);
	spot.numa = 2 * spot.package + below(2);
	spot.host_bridge = 2 * spot.numa + below(2);
	spot.root_port = 2 * spot.host_bridge + below(2);
	spot.inner_switch = 2 * spot.root_port + below(2);
	return spot;
}

static void plan_nic(struct nic_plan *nic, const struct nic_plan *previous)
{
	static const unsigned int speeds[] = {0, 25, 100, 200, 200, 400, 400};

	if (previous && !below(3)) {
		*nic = *previous;
		nic->on_previous_card = true;
		nic->is_vf = below(2);
	} else {
		nic->spot = random_spot();
		nic->gbps = speeds[below(ARRAY_SIZE(speeds))];
		nic->ethernet = !below(3);
	}
	nic->state = below(12);
	nic->entries = below(4);
}

static struct plan random_plan(unsigned int seed)
{
	struct plan plan = {0};

	random_state = seed;
	plan.gpu_count = below(MAX_GPUS + 1);
	plan.nic_count = 1 + below(MAX_NICS);
	for (unsigned int i = 0; i < plan.gpu_count; i++)
		plan.gpus[i] = random_spot();
	for (unsigned int i = 0; i < plan.nic_count; i++)
		plan_nic(&plan.nics[i], i ? &plan.nics[i - 1] : NULL);

	/* One NIC is good and on the map, so that there is always a ranking. */
	plan.map[0] = below(plan.nic_count);
	plan.map[1] = below(plan.nic_count);
	plan.nics[plan.map[1]].state = STATE_FIRST_GOOD;

	plan.limit = 1 + below(3);
	plan.local_rank = (int) below(9) - 1;
	plan.bound_numa = below(5);
	plan.policy = plan.gpu_count && !below(4) ? "manual" : "auto";
	if (!plan.gpu_count || (!strcmp(plan.policy, "auto") && !below(3)))
		snprintf(plan.target, sizeof(plan.target), "cpu");
	else
		snprintf(plan.target, sizeof(plan.target), "%x:00.0",
			 0xa0 + below(plan.gpu_count));
	return plan;
}

static const char *path_to(struct spot spot, pci_addr_t addr)
{
	static char path[96];

	snprintf(path, sizeof(path), "%x/%x/%x/%s", spot.host_bridge,
		 0x10 + spot.root_port, 0x20 + spot.inner_switch,
		 pci_text(addr).text);
	return path;
}

static pci_addr_t nic_address(const struct plan *plan, unsigned int index)
{
	unsigned int card = index;

	while (plan->nics[card].on_previous_card)
		card--;
	return pci_addr(0, 0xc0 + card, 0, index - card);
}

static void build_nic(const struct plan *plan, unsigned int index,
		      const char *name)
{
	const struct nic_plan *planned = &plan->nics[index];
	struct nic *nic =
		add_nic(name, path_to(planned->spot, nic_address(plan, index)),
			(int) planned->spot.numa, planned->gbps);

	nic->up = planned->state != STATE_DOWN;
	nic->excluded = planned->state == STATE_EXCLUDED;
	nic->withheld = planned->state == STATE_WITHHELD;
	if (planned->ethernet)
		nic->link_layer = LINK_ETHERNET;
	if (planned->is_vf)
		nic->physfn = pci_card(nic->addr);
}

static void build_list(const struct plan *plan, const char *const *names)
{
	const char *entries[MAX_ENTRIES] = {NULL, NULL, "ghost", "ghost"};
	unsigned int order[MAX_ENTRIES], count = 4;

	for (unsigned int i = 0; i < plan->nic_count; i++)
		for (unsigned int n = 0; n < plan->nics[i].entries; n++)
			entries[count++] = names[i];
	shuffle(order, count);
	for (unsigned int i = 0; i < count; i++)
		add_entry(entries[order[i]]);
}

/* Each call names the NICs, and finds the devices, in another order. */
static void build_and_rank(const struct plan *plan)
{
	static const char *const pool[MAX_NICS] = {
		"mlx5_0", "mlx5_1", "mlx5_10", "mlx5_2",
		"a",	  "B",	    "roce-0",  "z"};
	static const char *const cpus[] = {"0-3", "4-7", "8-11", "12-15"};
	const char *names[MAX_NICS] = {0};
	unsigned int order[MAX_NICS];
	char map[128];

	fixture_reset();
	for (int numa = 0; numa < 4; numa++)
		add_numa(numa, numa / 2, cpus[numa]);
	if (plan->bound_numa < 4)
		machine->binding = machine->numas[plan->bound_numa].cpus;
	machine->local_rank = plan->local_rank;

	shuffle(order, plan->gpu_count);
	for (unsigned int i = 0; i < plan->gpu_count; i++)
		add_gpu(path_to(plan->gpus[order[i]],
				pci_addr(0, 0xa0 + order[i], 0, 0)),
			(int) plan->gpus[order[i]].numa);
	shuffle(order, plan->nic_count);
	for (unsigned int i = 0; i < plan->nic_count; i++) {
		names[order[i]] = pool[i];
		build_nic(plan, order[i], pool[i]);
	}
	build_list(plan, names);

	snprintf(map, sizeof(map), "%s %s %s", plan->target,
		 names[plan->map[0]], names[plan->map[1]]);
	assert_int_equal(load_map(span_of(map)), 0);
	assert_int_equal(decide(plan->policy, plan->target), 0);
}

TEST(nothing_is_lost_and_no_unusable_nic_is_chosen)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		struct plan plan = random_plan(seed);
		const char *fault;

		build_and_rank(&plan);
		fault = fault_in_ranking();
		if (!fault)
			fault = fault_in_applying(plan.limit);
		if (fault)
			fail_msg("seed %u: %s", seed, fault);
	}
}

/* The ranking, then the NICs that the policy placed as the list has them. */
static void describe_outcome(const struct plan *plan, char *text, size_t size)
{
	build_and_rank(plan);
	info_reorder(&fixture.list, &fixture.ranking);
	text[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		append_word(text, size,
			    pci_text(fixture.ranking.ranks[i].nic->addr).text);
	for (struct fi_info *entry = fixture.list; entry; entry = entry->next) {
		const struct nic *nic = entry_nic(machine, entry);

		if (ranking_slot(&fixture.ranking, nic) !=
		    fixture.ranking.unplaced_slot)
			append_word(text, size, pci_text(nic->addr).text);
	}
}

TEST(the_order_of_the_input_does_not_matter)
{
	char first[512], second[512];

	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		struct plan plan = random_plan(seed);

		describe_outcome(&plan, first, sizeof(first));
		describe_outcome(&plan, second, sizeof(second));
		if (strcmp(first, second) != 0)
			fail_msg("seed %u: %s, then %s", seed, first, second);
	}
}

/* The rules of auto, from the plan alone.  Lower is better. */
static unsigned int cost(const struct plan *plan, struct spot gpu,
			 const struct nic_plan *nic)
{
	unsigned int fastest = 0;
	unsigned int levels = (gpu.package != nic->spot.package) +
			      (gpu.numa != nic->spot.numa) +
			      (gpu.host_bridge != nic->spot.host_bridge) +
			      (gpu.root_port != nic->spot.root_port) +
			      (gpu.inner_switch != nic->spot.inner_switch);

	for (unsigned int i = 0; i < plan->nic_count; i++)
		if (plan->nics[i].state >= STATE_FIRST_GOOD &&
		    plan->nics[i].gbps > fastest)
			fastest = plan->nics[i].gbps;
	if (nic->state < STATE_FIRST_GOOD)
		return UINT32_MAX;
	if (nic->gbps && 4 * nic->gbps <= fastest)
		levels += 10;
	return 1000 * levels + 400 - nic->gbps;
}

TEST(auto_ranks_as_its_rules_say)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		struct plan plan = random_plan(seed);
		unsigned int last = 0;

		if (!plan.gpu_count)
			continue;
		plan.policy = "auto";
		snprintf(plan.target, sizeof(plan.target), "a0:00.0");
		build_and_rank(&plan);
		for (size_t i = 0; i < machine->nic_count; i++) {
			pci_addr_t addr = fixture.ranking.ranks[i].nic->addr;
			size_t index = (addr >> 8) - 0xc0 + (addr & 7);
			unsigned int next =
				cost(&plan, plan.gpus[0], &plan.nics[index]);

			if (next < last)
				fail_msg("seed %u: place %zu is better than "
					 "the one before",
					 seed, i + 1);
			last = next;
		}
	}
}

int test_property(void)
{
	const struct CMUnitTest tests[] = {
		CASE(nothing_is_lost_and_no_unusable_nic_is_chosen),
		CASE(the_order_of_the_input_does_not_matter),
		CASE(auto_ranks_as_its_rules_say),
	};

	return cmocka_run_group_tests_name("property", tests, NULL, NULL);
}
