/* SPDX-License-Identifier: BSD-2-Clause */
/* Which NICs auto takes for the job's network: each rule, and its near miss. */
#include "check.h"

#define CX6 PCI_MODEL(PCI_VENDOR_MELLANOX, 0x101b)
#define CX7 PCI_MODEL(PCI_VENDOR_MELLANOX, 0x1021)
#define BF3 PCI_MODEL(PCI_VENDOR_MELLANOX, 0xa2dc)

/* The rates that the kernel gives for a port without a link. */
#define UNTRAINED_IB_MBPS 10000
#define UNTRAINED_ETHERNET_MBPS 40000

/* GPU N is on switch N, from 1.  Switch 0 has none.  All share a NUMA node. */
static void add_gpus(unsigned int count)
{
	for (unsigned int n = 1; n <= count; n++) {
		char path[32];

		snprintf(path, sizeof(path), "%x0/%x1/%x2", n, n, n);
		add_gpu(path, 0);
	}
}

static struct nic *add_ib(const char *name, unsigned int on_switch,
			  unsigned int gbps, uint32_t model)
{
	char path[64];
	struct nic *nic;

	snprintf(path, sizeof(path), "%x0/%x1/%x3:%zx.0", on_switch, on_switch,
		 on_switch, machine->nic_count);
	nic = add_nic(name, path, 0, gbps);
	nic->model = model;
	nic->card_link = (struct pcie_link){32000, 16};
	return nic;
}

static struct nic *add_ethernet(const char *name, unsigned int on_switch,
				unsigned int gbps, uint32_t model)
{
	struct nic *nic = add_ib(name, on_switch, gbps, model);

	nic->link_layer = LINK_ETHERNET;
	return nic;
}

static struct nic *add_second_port(const char *name, const char *first)
{
	struct nic *nic =
		add_vf(name, pci_text(the_nic(first)->addr + 1).text, first);

	nic->physfn = nic->addr;
	return nic;
}

static void unplug(const char *name)
{
	struct nic *nic = the_nic(name);

	nic->up = false;
	nic->rate_mbps = nic->link_layer == LINK_ETHERNET ?
				 UNTRAINED_ETHERNET_MBPS :
				 UNTRAINED_IB_MBPS;
}

/* The usable NICs that are on the job's network, by name. */
static const char *network(void)
{
	static char names[256];

	assert_int_equal(decide("auto", "gpu:rank"), 0);
	names[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic_candidate *candidate =
			fixture.plan.chosen->candidates;

		while (candidate->nic != &machine->nics[i])
			candidate++;
		if (candidate->drop_reason == DROP_NONE)
			append_word(names, sizeof(names), candidate->nic->name);
	}
	return names;
}

#define assert_rule(name, id)                                                  \
	assert_string_equal(                                                   \
		span_of(plan_verdict_on(&fixture.plan, the_nic(name))->rule)   \
			.text,                                                 \
		id)

static bool is_unsettled(const char *name)
{
	return plan_verdict_on(&fixture.plan, the_nic(name))->unsettled;
}

TEST(link_layer_keeps_the_one_with_more_cards_beside_gpus)
{
	add_gpus(3);
	add_ethernet("e1", 1, 200, CX7);
	add_ethernet("e2", 2, 200, CX7);
	add_ib("i3", 3, 400, CX7);
	add_ib("storage1", 0, 400, CX7);
	add_ib("storage2", 0, 400, CX7);
	assert_string_equal(network(), "e1 e2");
	assert_rule("i3", "link-layer");
	assert_reason("i3", "the rule link-layer");
	assert_string_equal(ranked("auto", "gpu:2"),
			    "e1 e2 i3 storage1 storage2");
}

TEST(link_layer_takes_infiniband_on_a_tie_of_cards)
{
	add_gpus(2);
	add_ethernet("e", 1, 400, CX7);
	add_ib("i", 2, 200, CX7);
	assert_string_equal(network(), "i");

	add_second_port("e_port2", "e");
	add_vf("e_vf", "13:00.2", "e");
	assert_string_equal(network(), "i");

	add_ethernet("e_card2", 1, 400, CX7);
	assert_string_equal(network(), "e e_card2 e_port2 e_vf");
}

TEST(link_layer_takes_ethernet_on_a_tie_if_it_alone_has_a_card_for_each_gpu)
{
	add_gpus(2);
	add_ethernet("e1", 0, 400, CX7);
	add_ethernet("e2", 0, 400, CX7);
	add_ib("i1", 0, 400, CX7);
	assert_string_equal(network(), "e1 e2");

	the_nic("e1")->card_link.lanes = the_nic("e2")->card_link.lanes = 8;
	assert_string_equal(network(), "i1");
}

TEST(without_gpus_the_network_is_infiniband_at_any_speed)
{
	add_ethernet("e1", 0, 200, CX7);
	add_ethernet("e2", 0, 200, CX7);
	add_ib("i", 0, 100, CX6);
	assert_string_equal(network(), "i");
}

TEST(cards_count_whether_up_or_down)
{
	add_gpus(3);
	add_ib("i1", 1, 400, CX7);
	add_ib("i2", 2, 400, CX7);
	add_ethernet("e1", 3, 400, CX7);
	add_ethernet("e2", 3, 400, CX7);
	unplug("i1");
	assert_string_equal(network(), "i2");

	add_ethernet("e3", 3, 400, CX7);
	unplug("e1");
	unplug("e2");
	assert_string_equal(network(), "e3");
	assert_silent();
}

TEST(a_model_with_no_usable_port_takes_no_part)
{
	add_gpus(2);
	add_ethernet("e1", 1, 400, CX7);
	add_ethernet("e2", 2, 400, CX7);
	add_ethernet("front", 0, 200, BF3);
	add_ib("i", 0, 400, CX7);
	unplug("e1");
	assert_string_equal(network(), "e2");

	the_nic("e2")->excluded = true;
	assert_string_equal(network(), "i");
	assert_silent();
}

TEST(losing_the_networks_last_port_gets_a_warning)
{
	add_gpus(2);
	add_ib("i1", 1, 400, CX7);
	add_ib("i2", 2, 400, CX7);
	add_ethernet("e", 0, 200, BF3);
	unplug("i1");
	assert_string_equal(network(), "i2");
	assert_silent();

	unplug("i2");
	assert_string_equal(network(), "e");
	assert_warned_once("that of i1, whose ports are all down");

	configure(SETTING_NETWORK, "ethernet");
	assert_string_equal(network(), "e");
	assert_silent();
}

TEST(card_per_gpu_keeps_any_model_and_ends_the_rules)
{
	add_gpus(3);
	add_ethernet("a", 1, 100, CX6);
	add_ethernet("b", 2, 100, CX6);
	add_ethernet("replacement", 3, 100, CX7);
	add_ethernet("storage", 0, 200, CX6);
	assert_string_equal(network(), "a b replacement");
	assert_rule("storage", "card-per-gpu");
	assert_false(is_unsettled("storage"));

	/* Beside the card that it would replace, it is something else. */
	add_ethernet("c", 3, 100, CX6);
	assert_string_equal(network(), "a b c");
	assert_rule("replacement", "main-model");
}

TEST(a_narrow_slow_card_is_beside_no_gpu)
{
	add_gpus(1);
	add_ethernet("management", 1, 25, CX6)->card_link.lanes = 8;
	add_ethernet("rail", 0, 100, CX7);
	assert_string_equal(network(), "rail");

	/* A full-width one may be a rail, but the node cannot tell. */
	the_nic("management")->card_link.lanes = 16;
	assert_string_equal(network(), "management");
	assert_true(is_unsettled("rail"));
}

TEST(a_front_ends_uncabled_port_is_no_lost_network)
{
	add_gpus(2);
	add_ethernet("front", 0, 25, CX6)->default_route = true;
	add_second_port("spare", "front")->default_route = false;
	add_ethernet("rail", 0, 100, CX7)->card_link.mts = 16000;
	unplug("spare");
	assert_string_equal(network(), "rail");
	assert_rule("spare", "main-model");
	assert_silent();
}

TEST(a_default_route_among_mixed_models_is_unsettled)
{
	add_gpus(2);
	add_ethernet("rail", 1, 400, CX7);
	add_ethernet("dpu", 2, 400, BF3)->default_route = true;
	assert_string_equal(network(), "dpu rail");
	assert_true(is_unsettled("dpu"));
}

TEST(main_model_keeps_the_one_with_most_cards_beside_gpus)
{
	add_gpus(4);
	add_ib("a", 1, 200, CX6);
	add_ib("b", 2, 200, CX6);
	add_ib("other", 3, 400, CX7);
	assert_string_equal(network(), "a b");
	assert_rule("other", "main-model");
	assert_true(is_unsettled("other"));
	assert_false(is_unsettled("a"));
}

TEST(main_model_breaks_a_tie_by_pcie_bandwidth_and_then_by_speed)
{
	add_gpus(2);
	add_ib("a", 0, 100, CX6);
	add_ib("b", 0, 200, CX7);
	assert_string_equal(network(), "b");

	the_nic("b")->card_link.lanes = 8;
	assert_string_equal(network(), "a");

	/* The link that a card has trained to does not count. */
	the_nic("a")->link = (struct pcie_link){16000, 4};
	assert_string_equal(network(), "a");

	the_nic("a")->rate_mbps = 50000;
	assert_string_equal(network(), "b");
}

TEST(off_switch_drops_the_few_cards_that_are_beside_no_gpu)
{
	add_gpus(4);
	add_ib("a", 1, 400, CX7);
	add_ib("b", 2, 400, CX7);
	add_ib("storage1", 0, 400, CX7);
	assert_string_equal(network(), "a b");
	assert_rule("storage1", "off-switch");

	add_ib("storage2", 0, 400, CX7);
	assert_string_equal(network(), "a b storage1 storage2");
}

TEST(cards_that_do_not_divide_among_the_gpus_are_unsettled)
{
	add_gpus(2);
	add_ib("a", 0, 400, CX7);
	add_ib("b", 0, 400, CX7);
	assert_string_equal(network(), "a b");
	assert_false(is_unsettled("a"));

	add_ib("c", 0, 400, CX7);
	assert_string_equal(network(), "a b c");
	assert_true(is_unsettled("a"));

	configure(SETTING_NETWORK, "a,b,c");
	assert_string_equal(network(), "a b c");
	assert_false(is_unsettled("a"));
}

TEST(a_port_at_a_quarter_of_the_best_speed_counts_as_down)
{
	add_gpus(2);
	add_ib("a", 1, 400, CX7);
	add_ib("b", 2, 200, CX7);
	assert_string_equal(network(), "a b");

	the_nic("b")->rate_mbps = 100000;
	assert_string_equal(network(), "a");
	assert_rule("b", "");
	assert_string_equal(owned(), "a a");
}

TEST(a_limit_stays_on_the_network)
{
	add_gpus(1);
	add_ib("i", 0, 200, CX7);
	add_ethernet("e", 0, 400, CX7);
	assert_string_equal(network(), "i");
	assert_int_equal(
		ranking_count_kept(&fixture.plan, fixture.plan.chosen, 2), 1);
}

static void add_front_end_and_rail(void)
{
	fixture_reset();
	add_gpus(2);
	add_ethernet("front", 0, 100, CX6)->default_route = true;
	add_ethernet("rail", 0, 100, CX6);
}

TEST(the_port_with_the_default_route_is_a_front_end)
{
	add_front_end_and_rail();
	assert_string_equal(network(), "rail");
	assert_rule("front", "front-end");
	assert_string_equal(owned(), "rail rail");
}

TEST(the_virtual_functions_of_a_front_end_go_with_it)
{
	add_front_end_and_rail();
	add_vf("front_vf", "03:00.2", "front");
	assert_string_equal(network(), "rail");
}

TEST(a_default_route_alone_makes_no_front_end)
{
	add_front_end_and_rail();
	the_nic("front")->shares_subnet = true;
	assert_string_equal(network(), "front rail");

	add_front_end_and_rail();
	the_nic("rail")->default_route = true;
	assert_string_equal(network(), "front rail");

	add_front_end_and_rail();
	the_nic("front")->link_layer = LINK_INFINIBAND;
	the_nic("rail")->link_layer = LINK_INFINIBAND;
	assert_string_equal(network(), "front rail");

	add_front_end_and_rail();
	the_nic("rail")->card_link.lanes = 8;
	assert_string_equal(network(), "front");

	add_front_end_and_rail();
	unplug("rail");
	assert_string_equal(network(), "front");
}

TEST(a_rail_may_carry_the_default_route)
{
	add_gpus(2);
	add_ethernet("a", 1, 400, CX7)->default_route = true;
	add_ethernet("b", 2, 400, CX7);
	assert_string_equal(network(), "a b");
	add_ethernet("c", 1, 400, CX7);
	assert_string_equal(network(), "b c");
}

TEST(a_front_end_stays_out_when_a_rail_slows_down)
{
	add_front_end_and_rail();
	the_nic("rail")->rate_mbps = 50000;
	assert_string_equal(network(), "rail");
}

TEST(ports_on_the_function_of_a_gpu_are_the_last_resort)
{
	add_gpus(1);
	add_nic("hbl_0", "10/11/12", 0, 400);
	add_ethernet("host", 0, 100, CX6);
	assert_string_equal(network(), "host");
	assert_reason("hbl_0", "GPU's own port");
	assert_int_equal(
		ranking_count_kept(&fixture.plan, fixture.plan.chosen, 2), 1);
	unplug("host");
	assert_string_equal(network(), "hbl_0");
}

static const char *network_named(const char *setting)
{
	fixture_reset();
	add_gpus(2);
	add_address(add_ib("i1", 1, 400, CX7), "10.1.0.1/16");
	add_address(add_ib("i2", 2, 400, CX7), "10.2.0.1/16");
	add_address(add_ethernet("e", 0, 200, BF3), "192.0.2.1/24");
	add_address(add_ethernet("slow", 0, 25, CX6), "2001:db8::1/64");
	the_nic("e")->default_route = true;
	the_nic("slow")->card_link.lanes = 8;
	assert_int_equal(configure(SETTING_NETWORK, setting), 0);
	return network();
}

TEST(a_named_link_layer_replaces_the_first_rule_alone)
{
	add_gpus(2);
	add_ib("i1", 1, 400, CX7);
	add_ib("i2", 2, 400, CX7);
	add_ethernet("front", 0, 100, CX6)->default_route = true;
	add_ethernet("rail", 0, 100, CX6);
	configure(SETTING_NETWORK, "ethernet");
	assert_string_equal(network(), "rail");
	assert_rule("i1", "named");
	assert_rule("front", "front-end");
}

TEST(the_setting_names_the_network_against_all_evidence)
{
	static const char *const cases[][2] = {
		{"", "i1 i2"},
		{"InfiniBand", "i1 i2"},
		{"ethernet", "e"},
		{"192.0.2.0/24", "e"},
		{"10.0.0.0/8", "i1 i2"},
		{"10.2.0.0/15", "i2"},
		{"10.1.0.1", "i1"},
		{"2001:db8::/32", "slow"},
		{"i2, 192.0.2.0/24", "e i2"},
		{"0000:13:00.0", "i1"},
		{"i1,slow", "i1 slow"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(network_named(cases[i][0]), cases[i][1]);
		assert_silent();
	}
	assert_reason("i2", "that is named");
}

TEST(a_bad_network_gets_one_warning_and_loses_nothing)
{
	static const char *const cases[][2] = {
		{"infinband", "unknown NIC \"infinband\""},
		{"10.0.0.0/33", "is not an IP subnet"},
		{"10.0.0/8", "is not an IP subnet"},
		{"172.16.0.0/12", "no usable NIC is on the network"},
		{"e:2", "is used through port 1"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(network_named(cases[i][0]), "i1 i2");
		assert_warned_once(cases[i][1]);
	}
	assert_string_equal(network_named("e,typo"), "e");
	assert_warned_once("unknown NIC \"typo\"");
}

TEST(a_named_network_that_is_down_is_ignored_with_a_warning)
{
	add_gpus(1);
	add_ib("i", 1, 400, CX7);
	add_ethernet("e", 0, 400, CX7);
	unplug("e");
	configure(SETTING_NETWORK, "ethernet");
	assert_warned_once("no usable NIC is on the network");
	assert_string_equal(network(), "i");
}

TEST(uncabled_ethernet_ports_of_infiniband_cards_have_no_vote)
{
	add_gpu("10/11/17", 0);
	add_nic("ib", "10/11/1a:00.0", 0, 200)->link_layer = LINK_INFINIBAND;
	add_nic("spare", "10/11/1a:00.1", 0, 200)->link_layer = LINK_ETHERNET;
	add_nic("front", "10/11/1b", 0, 200)->link_layer = LINK_ETHERNET;
	the_nic("spare")->up = false;
	assert_int_equal(decide("auto", "gpu:0"), 0);
	assert_reason("ib", "the best");
}
