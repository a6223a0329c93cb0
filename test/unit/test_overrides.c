/* SPDX-License-Identifier: BSD-2-Clause */
/* The speed override, the exclude list, and the speed that an entry gets. */
#include "check.h"

#define GBPS 1000000000ULL

/* Of the sample machine's NICs, which have 200 Gb/s. */
static const char *speeds_under(const char *setting)
{
	static char speeds[128];

	fixture_reset();
	add_sample_machine();
	configure(SETTING_SPEED, setting);
	speeds[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		append_word(speeds, sizeof(speeds),
			    decimal_text(nic_mbps(&machine->nics[i])).text);
	return speeds;
}

static const char *excluded_under(const char *setting)
{
	static char names[128];

	fixture_reset();
	add_sample_machine();
	add_nic("mlx5_10", "5c", 0, 200);
	configure(SETTING_EXCLUDE, setting);
	names[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		if (!nic_is_usable(&machine->nics[i]))
			append_word(names, sizeof(names),
				    machine->nics[i].name);
	return names;
}

static uint64_t corrected(const struct fi_info *entry)
{
	entry->nic->link_attr->speed = 7 * GBPS;
	assert_int_equal(sort_list(), 0);
	return entry->nic->link_attr->speed;
}

TEST(a_bare_speed_is_for_every_nic)
{
	static const char *const forms[] = {"800",	"800.0",   "800G",
					    "800 Gb/s", "800gbps", "800 Gbit/s",
					    "\"800\"",	"800,"};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(speeds_under(forms[i]), "800 800 800 800");
		assert_silent();
	}
	assert_string_equal(speeds_under("2.5"), "2.5 2.5 2.5 2.5");
	assert_string_equal(speeds_under(NULL), "200 200 200 200");
	assert_silent();
}

TEST(named_speeds_are_for_those_nics)
{
	static const char *const forms[] = {
		"mlx5_0=800,mlx5_2=25",
		"MLX5_0:1 = 800 , ib2 = 25",
		"mlx5_0=800G mlx5_2=25G",
		"0000:1c:00.0=800;'mlx5_2'='25';",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(speeds_under(forms[i]), "800 200 25 200");
		assert_silent();
	}
}

TEST(a_named_speed_may_follow_the_bare_one)
{
	static const char *const forms[] = {"400,mlx5_1=25", "400 mlx5_1=25",
					    "400 Gb/s mlx5_1 = 25"};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(speeds_under(forms[i]), "400 25 400 400");
		assert_silent();
	}
}

TEST(a_doubtful_speed_is_ignored_whole)
{
	static const char *const forms[] = {"0",
					    "-1",
					    "fast",
					    "2,5",
					    "1,600",
					    "1 600",
					    "2x400",
					    "1e3",
					    "800000",
					    "100GB",
					    "100 GB/s",
					    "800M",
					    "=800",
					    "mlx5_0",
					    "mlx5_0=",
					    "mlx5_0:800",
					    "mlx5_0=800,400",
					    "mlx5_0=800,mlx5_1=x",
					    "mlx5_0=800 Mb/s mlx5_1=25",
					    "mlx5_0=2x400 mlx5_1=25",
					    "mlx5_0=800mlx5_1=25"};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (strcmp(speeds_under(forms[i]), "200 200 200 200") != 0)
			fail_msg("\"%s\" gave %s", forms[i],
				 speeds_under(forms[i]));
		assert_warned_once("is ignored");
	}
}

TEST(an_unknown_nic_does_not_spoil_the_others)
{
	assert_string_equal(speeds_under("mlx5_9=800,mlx5_1=25"),
			    "200 25 200 200");
	assert_warned_once("unknown NIC \"mlx5_9\"");
	assert_string_equal(excluded_under("mlx5,mlx5_2"), "mlx5_2");
	assert_warned_once("unknown NIC \"mlx5\"");
}

TEST(excluded_names_are_matched_whole)
{
	assert_string_equal(excluded_under("mlx5_1"), "mlx5_1");
	assert_string_equal(excluded_under(NULL), "");
	assert_string_equal(excluded_under("MLX5_10:1, ib0;\"3c:00.0\","),
			    "mlx5_0 mlx5_10 mlx5_2");
	assert_silent();
}

TEST(the_speed_is_the_override_the_bond_the_port_or_verbs)
{
	struct nic *nic = add_nic("a", "1c", 0, 200);
	struct fi_info *entry = add_entry("a");

	nic->override_mbps = 800000;
	nic->bond.mbps = 400000;
	nic->link = (struct pcie_link){8000, 4};
	assert_int_equal(corrected(entry), 800 * GBPS);
	nic->override_mbps = 0;
	assert_int_equal(corrected(entry), 400 * GBPS);
	nic->bond.shared = true;
	assert_int_equal(corrected(entry), 200 * GBPS);
	nic->rate_mbps = 0;
	assert_int_equal(corrected(entry), 7 * GBPS);
}

TEST(a_nic_that_sysfs_lacks_takes_only_the_bare_override)
{
	struct fi_info *entry;

	add_entry(NULL);
	add_entry("no_link")->nic->link_attr = NULL;
	entry = add_entry("hidden");
	assert_int_equal(corrected(entry), 7 * GBPS);
	configure(SETTING_SPEED, "800");
	assert_int_equal(corrected(entry), 800 * GBPS);
}

TEST(a_name_with_another_port_excludes_nothing)
{
	assert_string_equal(excluded_under("mlx5_3:2"), "");
	assert_warned_once("mlx5_3 is used through port 1");
	the_nic("mlx5_3")->port = 2;
	configure(SETTING_EXCLUDE, "mlx5_3:2");
	assert_true(the_nic("mlx5_3")->excluded);
	assert_silent();
}

TEST(a_mistake_in_the_settings_of_one_rank_is_not_left_to_rank_0)
{
	excluded_under("typo");
	assert_int_equal(configure(SETTING_CONFIG, "/dev/null/map"), 0);
	assert_int_equal(configure(SETTING_POLICY, "manual"), 0);
	assert_int_equal(warnings->count, 2);
	for (size_t i = 0; i < warnings->count; i++)
		assert_false(report_is_node_wide(&warnings->items[i]));
}

TEST(a_bad_tree_or_verbosity_is_reported_and_left_at_its_default)
{
	configure(SETTING_TREE, "SysFS");
	configure(SETTING_VERBOSE, "yes");
	assert_int_equal(fixture.config.tree, TREE_SYSFS);
	assert_true(fixture.config.verbose);
	configure(SETTING_VERBOSE, "0");
	assert_false(fixture.config.verbose);
	assert_silent();

	configure(SETTING_VERBOSE, "loud");
	assert_false(fixture.config.verbose);
	assert_warned_once("\"loud\" is ignored; give 1 or 0");
	configure(SETTING_VERBOSE, NULL);
	configure(SETTING_TREE, "sys");
	assert_int_equal(fixture.config.tree, TREE_DEFAULT);
	assert_warned_once("\"sys\" is ignored; give hwloc or sysfs");
}
