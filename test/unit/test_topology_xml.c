/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading NCCL's and hwloc's XML, up to their limits. */
#include "check.h"
#include "read/pci/topology.h"

/* "ADDRESS@NUMA,PACKAGE" and its path, for each device; or the error. */
static const char *parsed_bytes(struct span xml)
{
	static char text[1024];
	struct topology topology;
	int ret = topology_parse(xml, &topology);
	char word[64];

	snprintf(text, sizeof(text), "%s", topology.error);
	for (size_t i = 0; !ret && i < topology.count; i++) {
		const struct place *place = &topology.devices[i].place;

		snprintf(word, sizeof(word), "%s@%d,%d",
			 pci_text(topology.devices[i].addr).text, place->numa,
			 place->package);
		append_word(text, sizeof(text), word);
		for (size_t hop = 0; hop < place->depth; hop++)
			append_word(text, sizeof(text),
				    pci_text(place->path[hop]).text);
	}
	free(topology.devices);
	assert_int_equal(ret, topology.error[0] ? -FI_EINVAL : 0);
	return text;
}

static const char *parsed(const char *xml)
{
	return parsed_bytes(span_of(xml));
}

/* Inside <system><cpu>: count times open, then as many times close. */
static const char *parsed_repeats(const char *open, const char *close,
				  int count)
{
	const char *result;
	size_t len;
	char *xml;
	FILE *out = open_memstream(&xml, &len);

	fputs("<system><cpu numaid='0'>", out);
	for (int i = 0; i < 2 * count; i++)
		fputs(i < count ? open : close, out);
	fputs("</cpu></system>", out);
	fclose(out);
	result = parsed(xml);
	free(xml);
	return result;
}

#define assert_has(text, words) assert_non_null(strstr(text, words))

TEST(nccl_nesting_is_the_path)
{
	assert_string_equal(
		parsed("<system version='1'>"
		       "<cpu numaid='1' affinity='00ff,ff000000'>"
		       "<pci busid='ffff:ff:01.0' class='0x060400'>"
		       "<pci busid='0003:00:00.0' class='0x030200'/></pci>"
		       "<pci busid='ffff:ff:02.0' class='0x060400'/></cpu>"
		       "<cpu numaid='0'><pci busid='0103:00:00.0'/></cpu>"
		       "</system>"),
		"0003:00:00.0@1,-1 cpu0 ffff:ff:01.0 0103:00:00.0@0,-1 cpu1");
}

TEST(nccl_needs_only_numaid_and_busid)
{
	assert_string_equal(
		parsed("<system><cpu numaid='-1'><pci busid='0000:10:1C.0'>"
		       "<pci busid='0000:11:00.0'/></pci></cpu></system>"),
		"0000:11:00.0@-1,-1 cpu0 0000:10:1c.0");
}

TEST(the_extras_of_an_nccl_dump_are_skipped)
{
	assert_string_equal(
		parsed("<system><cpu numaid='0'><pci busid='0000:17:00.0'>"
		       "<gpu dev='0'><nvlink "
		       "target='0000:27:00.0'/></gpu></pci>"
		       "<pci busid='0000:1c:00.0'><nic><net speed='200000'/>"
		       "</nic></pci><nic><net "
		       "name='eth0'/></nic></cpu></system>"),
		"0000:17:00.0@0,-1 cpu0 0000:1c:00.0@0,-1 cpu0");
}

TEST(a_device_outside_any_cpu_is_near_none)
{
	const char *text =
		parsed("<system><pci busid='17:00.0'/><cpu numaid='0'>"
		       "<pci busid='1c:00.0'/></cpu></system>");

	assert_has(text, "0000:17:00.0@-1,-1");
	assert_has(text, "0000:1c:00.0@0,-1 cpu0");
	assert_null(strstr(text, "@-1,-1 cpu0"));
}

#define SMALL "<system><cpu numaid='2'><pci busid='17:00.0'/></cpu></system>"

TEST(the_ways_of_saving_a_file_do_not_matter)
{
	static const char *const forms[] = {
		"\ufeff" SMALL "\r\n",
		"<?xml version='1.0' encoding='ISO-8859-1'?><!-- \xe9 "
		"-->" SMALL,
		"\n<!-- <pci busid='x'/> -->\r\n" SMALL "<!-- end -->",
		("<system>\r\n\t<cpu\nnumaid = \" 2 \"><pci class=\"0x030200\" "
		 "busid=\"00000000:17:00.0\"></pci></cpu></system>"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		assert_string_equal(parsed(forms[i]), "0000:17:00.0@2,-1 cpu0");
}

TEST(hwloc_gives_the_package_the_numa_node_and_the_bridges)
{
	assert_string_equal(
		parsed("<?xml version='1.0' encoding='UTF-8'?>"
		       "<!DOCTYPE topology SYSTEM 'hwloc2.dtd'><topology>"
		       "<object type='Machine' nodeset='0x0000000f'>"
		       "<object type='Package' os_index='1' nodeset='0xc'>"
		       "<object type='Group' nodeset='0x00000008'>"
		       "<object type='NUMANode' os_index='3' nodeset='0x8'/>"
		       "<object type='Bridge' bridge_pci='0000:[3a-4f]'>"
		       "<object type='Bridge' bridge_pci='0000:[3b-3b]' "
		       "pci_busid='0000:3a:00.0' pci_type='0604 [8086:2030]'>"
		       "<object type='PCIDev' pci_busid='0000:3b:00.0' "
		       "pci_type='0207 [15b3:101b]'><info name='a' value='b'/>"
		       "<object type='OSDev' name='mlx5_0'/></object>"
		       "</object></object></object>"
		       "<object type='Bridge' bridge_pci='0001:[00-00]'>"
		       "<object type='PCIDev' pci_busid='0001:00:00.0'/>"
		       "</object></object></object></topology>"),
		"0000:3b:00.0@3,1 pci0000:3a 0000:3a:00.0 0001:00:00.0@-1,1 "
		"pci0001:00");
}

TEST(a_nodeset_names_a_numa_node_only_if_it_has_one)
{
	static const char *const sets[][2] = {
		{"0x00000001", "@0,"},
		{"0x80000000", "@31,"},
		{"0x00000001,0x0", "@32,"},
		{"0x00000002,,0x0", "@65,"},
		{"0x0", "@-1,"},
		{"0x00000003", "@-1,"},
		{"0x00000001,0x00000001", "@-1,"},
		{"0xf...f", "@-1,"},
	};
	char xml[256];

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		snprintf(xml, sizeof(xml),
			 "<topology><object nodeset='%s'>"
			 "<object pci_busid='17:00.0'/></object></topology>",
			 sets[i][0]);
		assert_has(parsed(xml), sets[i][1]);
	}
}

TEST(every_truncation_is_refused)
{
	for (size_t len = 0; len < strlen(SMALL); len++)
		assert_has(parsed_bytes((struct span){SMALL, len}),
			   "truncated or malformed");
}

TEST(an_error_names_its_line)
{
	assert_has(parsed("\n<html/>"), "line 2: the root is neither");
	assert_has(parsed("<system>\n\n<pci/></system>"),
		   "line 3: a PCI address is missing");
	assert_has(parsed("<topology><object pci_busid='17'/></topology>"),
		   "line 1: a PCI address is missing or garbled");
}

TEST(each_limit_can_be_reached_but_not_passed)
{
	static const char bridge[] = "<pci busid='1:0.0'>";
	static const char device[] = "<pci busid='1:0.0'/>";

	assert_string_equal(parsed_repeats("<x>", "</x>", 62), "");
	assert_has(parsed_repeats("<x>", "</x>", 63),
		   "nested too deep (the limit is 64)");
	assert_has(parsed_repeats(bridge, "</pci>", 32), "0000:01:00.0@0");
	assert_has(parsed_repeats(bridge, "</pci>", 33),
		   "nested too deep (the limit is 32)");
	assert_has(parsed_repeats(device, "", 4096), "0000:01:00.0@0");
	assert_has(parsed_repeats(device, "", 4097),
		   "too many PCI devices (the limit is 4096)");
}
