/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers, CPU lists, PCI text, files and reports. */
#include "check.h"

TEST(numbers_stop_at_their_limit)
{
	static const char *const bad[] = {
		"",    "-1",  "+1",	    "1x",
		"1.0", "0x1", "2147483648", "18446744073709551617"};
	int value;

	assert_true(span_to_int(span_of("2147483647"), &value));
	assert_int_equal(value, 2147483647);
	assert_true(span_to_int(span_of("010"), &value));
	assert_int_equal(value, 10);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (span_to_int(span_of(bad[i]), &value))
			fail_msg("\"%s\" was read as %d", bad[i], value);
}

TEST(decimals_are_short)
{
	assert_string_equal(decimal_text(0).text, "0");
	assert_string_equal(decimal_text(50).text, "0.05");
	assert_string_equal(decimal_text(2500).text, "2.5");
	assert_string_equal(decimal_text(800000).text, "800");
}

TEST(cpu_lists_are_read_whole_or_not_at_all)
{
	static const char *const bad[] = {"3-1", "0-", "0,x", "8192", "0-8192"};
	struct cpuset set;

	assert_true(cpuset_parse(span_of("1,63-64,8191"), &set));
	assert_int_equal(cpuset_next(&set, 0), 1);
	assert_int_equal(cpuset_next(&set, 2), 63);
	assert_int_equal(cpuset_next(&set, 64), 64);
	assert_int_equal(cpuset_next(&set, 65), 8191);
	assert_int_equal(cpuset_next(&set, 8192), CPUSET_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_false(cpuset_parse(span_of(bad[i]), &set));
		assert_true(cpuset_is_empty(&set));
	}
}

TEST(hops_read_back_as_written)
{
	static const char *const hops[] = {
		"0000:3b:1f.7", "10001:80:05.0",    "ffffffff:ff:1f.7",
		"pci0000:3a",	"pci10000:00",	    "cpu0",
		"cpu65535",	"ffff:ff:01.0#1fff"};
	pci_addr_t addr;

	for (size_t i = 0; i < ARRAY_SIZE(hops); i++) {
		assert_true(pci_parse_hop(span_of(hops[i]), &addr));
		assert_string_equal(pci_text(addr).text, hops[i]);
	}
}

TEST(pcie_speed_allows_for_line_coding)
{
	assert_int_equal(pcie_mbps((struct pcie_link){2500, 1}), 2000);
	assert_int_equal(pcie_mbps((struct pcie_link){5000, 8}), 32000);
	assert_int_equal(pcie_mbps((struct pcie_link){8000, 16}), 126030);
	assert_int_equal(pcie_mbps((struct pcie_link){32000, 16}), 504123);
	assert_int_equal(pcie_mbps((struct pcie_link){64000, 16}), 968000);
	assert_int_equal(pcie_mbps((struct pcie_link){32000, 0}), 0);
}

TEST(a_file_may_reach_its_limit_but_not_pass_it)
{
	static char data[(1 << 20) + 1];
	struct span whole = {data, sizeof(data)}, most = {data, 1 << 20};
	struct file_text text;

	assert_int_equal(file_read(file_with(most), 1, &text), 0);
	assert_int_equal(text.len, 1 << 20);
	free(text.data);
	assert_int_equal(file_read(file_with(whole), 1, &text), -EFBIG);
	assert_null(text.data);
	assert_int_equal(file_read("/dev/zero", 1, &text), -EFBIG);
	assert_int_equal(file_read("/", 1, &text), -EISDIR);
	assert_non_null(strstr(file_error(-EFBIG, 1).text, "1 MiB"));
}

TEST(a_warning_is_one_plain_line_said_once)
{
	for (int i = 0; i < 2; i++)
		report_add(warnings, REPORT_BAD_SETTING, "mend it",
			   "a\nb\033[2J\xc2\x9b");
	assert_warned_once("a?b?[2J??; mend it");
}

static bool holds(const char *subnet_text, const char *member_text)
{
	struct subnet subnet, member;

	assert_true(subnet_parse(span_of(subnet_text), &subnet));
	assert_true(subnet_parse(span_of(member_text), &member));
	return subnet_holds(&subnet, &member);
}

TEST(a_subnet_ends_at_the_last_bit_of_its_prefix)
{
	assert_true(holds("192.0.2.16/28", "192.0.2.31/8"));
	assert_false(holds("192.0.2.16/28", "192.0.2.32/8"));
	assert_false(holds("192.0.2.16/28", "192.0.2.15"));
	assert_true(holds("192.0.2.77/24", "192.0.2.1"));
	assert_true(holds("192.0.2.1", "192.0.2.1/24"));
	assert_false(holds("192.0.2.1", "192.0.2.0"));
	assert_true(holds("0.0.0.0/0", "198.51.100.1"));
	assert_false(holds("0.0.0.0/0", "2001:db8::1"));
	assert_true(holds("2001:DB8::/127", "2001:db8::1"));
	assert_false(holds("2001:db8::/128", "2001:db8::1"));
}

TEST(garbled_subnets_are_refused)
{
	static const char *const bad[] = {
		"",
		"/8",
		"10.0.0/8",
		"10.0.0.256",
		"10.0.0.0/",
		"10.0.0.0/33",
		"10.0.0.0/-1",
		"10.0.0.0/8/8",
		"10.0.0.0/255.0.0.0",
		"::/129",
		"0000:3b:00.0",
		"mlx5_0:1",
		"0000:0000:0000:0000:0000:ffff:255.255.255.2550000"};
	struct subnet subnet;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (subnet_parse(span_of(bad[i]), &subnet))
			fail_msg("\"%s\" was read", bad[i]);
}
