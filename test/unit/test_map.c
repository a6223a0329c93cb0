/* SPDX-License-Identifier: BSD-2-Clause */
/* The forms of a map, and its bad lines. */
#include "check.h"

#define LINE "0000:17:00.0 mlx5_3 mlx5_1"

/* The NICs that the map gives the first GPU, best first. */
static const char *mapped_bytes(struct span text)
{
	static char names[128];

	fixture_reset();
	add_sample_machine();
	names[0] = '\0';
	if (load_map(text) || decide("manual", "17:00.0"))
		return "";
	for (size_t i = 0; i < machine->nic_count; i++)
		if (fixture.plan.chosen->candidates[i].assigned_place)
			append_word(
				names, sizeof(names),
				fixture.plan.chosen->candidates[i].nic->name);
	return names;
}

static const char *mapped(const char *text)
{
	return mapped_bytes(span_of(text));
}

static void assert_all_mean_the_line(const char *const *forms, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *names = mapped(forms[i]);

		if (strcmp(names, "mlx5_3 mlx5_1") != 0 || warnings->count)
			fail_msg("\"%s\" gave \"%s\" and the warning \"%s\"",
				 forms[i], names, last_warning().text);
	}
}

TEST(a_device_has_many_spellings)
{
	static const char *const forms[] = {
		LINE,
		"17:00.0 mlx5_3 mlx5_1",
		"00000000:17:00.0 mlx5_3 mlx5_1",
		"pci:0000:17:00.0 mlx5_3 mlx5_1",
		"gpu:0 mlx5_3 mlx5_1",
		"GPU:0 mlx5_3 mlx5_1",
		"GPU-aa11 mlx5_3 mlx5_1",
		"GPU-AA11AA11-0000-4000-8000-000000000000 mlx5_3 mlx5_1",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

/* The variable takes these, so a map must not pass them over as titles. */
TEST(a_blank_may_follow_the_kind_of_device)
{
	static const char *const forms[] = {
		"gpu: 0 mlx5_3 mlx5_1",
		"GPU: 0 -> mlx5_3 mlx5_1",
		"\"gpu: 0\",\"mlx5_3\",\"mlx5_1\"",
		"gpu: 0: mlx5_3 mlx5_1",
		"pci: 0000:17:00.0 mlx5_3 mlx5_1",
		"GPU: NICs\ngpu:0 mlx5_3 mlx5_1",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

TEST(a_nic_has_many_names)
{
	static const char *const forms[] = {
		"gpu:0 MLX5_3 Mlx5_1",
		"gpu:0 mlx5_3:1 mlx5_1:1",
		"gpu:0 ib3 ib1",
		"gpu:0 0000:4c:00.0 2C:00.0",
		"gpu:0 pci:0000:4c:00.0 ib1",
		"gpu:0 mlx5_3 ib3 mlx5_1 mlx5_3",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

TEST(fields_have_many_separators)
{
	static const char *const forms[] = {
		"\t gpu:0\tmlx5_3 \t mlx5_1 ",
		"gpu:0,mlx5_3,mlx5_1,,",
		"gpu:0;mlx5_3; mlx5_1;",
		"gpu:0=mlx5_3,mlx5_1",
		"gpu:0 = mlx5_3, mlx5_1",
		"gpu:0->mlx5_3 mlx5_1",
		"GPU-aa11->mlx5_3->mlx5_1",
		"gpu:0 --> mlx5_3 mlx5_1",
		"gpu:0 => mlx5_3 mlx5_1",
		"gpu:0 \u2192 mlx5_3 mlx5_1",
		"0000:17:00.0: mlx5_3 mlx5_1",
		"0000:17:00.0:\tmlx5_3 mlx5_1",
		"0000:17:00.0 : mlx5_3 mlx5_1",
		"0000:17:00.0\t:\tmlx5_3 mlx5_1",
		"\"gpu:0\",\"mlx5_3\",'mlx5_1'",
		"\"gpu:0\",\"mlx5_3, mlx5_1\"",
		"\u201cgpu:0\u201d\u00a0\u2018mlx5_3\u2019\u202fmlx5_1\u200b",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

TEST(titles_comments_and_line_ends_are_passed_over)
{
	static const char *const forms[] = {
		"\ufeff" LINE "\r\n",
		"\n\n" LINE "\n\n \t\n,,\n",
		"gpu:1 mlx5_0\r" LINE "\rgpu:2 mlx5_0\r",
		"# gpu:0 mlx5_0\n" LINE "# mlx5_2\n# gpu:0 mlx5_0",
		"GPU,NIC,Fallback\n" LINE,
		"sep=;\nRack 12: GPUs and their NICs\n\nDevice;NIC\n" LINE,
		"Cluster 2 map, with mlx5_0 kept for storage\n" LINE,
		"Caf\xe9 cluster\n" LINE,
		"| GPU | NICs |\n|---|---|\n| gpu:0 | mlx5_3, mlx5_1 |\n",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

TEST(a_sheet_may_have_any_columns_if_a_row_has_one_gpu)
{
	static const char *const forms[] = {
		"GPU,PCI,NIC,NIC\n0,0000:17:00.0,mlx5_3,mlx5_1",
		"5,GPU-aa11,00000000:17:00.0,mlx5_3,mlx5_1",
		"Host,GPU,NIC\nnode01,0,mlx5_3,mlx5_1",
		"gpu07;0000:17:00.0;mlx5_3 mlx5_1",
		"NIC,NIC,GPU\nmlx5_3,mlx5_1,0000:17:00.0",
		"mlx5_3\tmlx5_1\t0",
		"0000:4c:00.0,0000:2c:00.0,0000:17:00.0",
		"0,mlx5_3,mlx5_1,400,1",
		"0 mlx5_3 mlx5_1",
		"Slot,NIC,NIC,GPU\n1,mlx5_3,mlx5_1,0",
		"Host,GPU index,NUMA,NICs\ngpu01,0,1,mlx5_3 mlx5_1",
		"0.0,mlx5_3,mlx5_1",
		"GPU0 mlx5_3 mlx5_1",
		"GPU 0 -> mlx5_3 mlx5_1",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
}

TEST(a_nic_or_a_gpu_in_a_note_is_not_pinned)
{
	static const char *const forms[] = {
		LINE ",\"replaced, was mlx5_2\"",
		LINE "\twas mlx5_2, see gpu:2",
		"gpu:0,\"ticket #12, was mlx5_2\",mlx5_3,mlx5_1",
	};

	assert_all_mean_the_line(forms, ARRAY_SIZE(forms));
	assert_string_equal(mapped(LINE ",mlx5_2 was replaced"),
			    "mlx5_3 mlx5_1");
	assert_warned_once("unknown NIC \"was\"");
	assert_string_equal(mapped(LINE " was mlx5_2"), "mlx5_3 mlx5_1");
	assert_warned_once("unknown NIC \"was\"");
}

TEST(a_port_that_the_nic_is_not_used_through_gets_a_warning)
{
	assert_string_equal(mapped("gpu:0 mlx5_3:99"), "mlx5_3");
	assert_warned_once("nics.map:1: mlx5_3 is used through port 1, not 99");
}

TEST(numbers_for_the_whole_node_in_a_task_with_one_gpu_get_a_warning)
{
	add_sample_machine();
	process->gpus[0] = process->gpus[3];
	process->gpu_count = 1;
	load_map(span_of("gpu:0 mlx5_0\ngpu:3 mlx5_3"));
	assert_string_equal(chosen("manual", "gpu:rank"), "mlx5_0");
	assert_warned_once("counts more GPUs than this process sees");
}

TEST(utf16_is_read_in_either_byte_order)
{
	static const char line[] = LINE "\r\n";

	for (size_t low = 0; low < 2; low++) {
		char text[2 * sizeof(line)] = {0};

		text[low] = '\xff';
		text[1 - low] = '\xfe';
		for (size_t i = 0; line[i]; i++)
			text[2 + 2 * i + low] = line[i];
		assert_string_equal(
			mapped_bytes((struct span){text, sizeof(text)}),
			"mlx5_3 mlx5_1");
		assert_silent();
		assert_string_equal(
			mapped_bytes((struct span){text, sizeof(text) - 1}),
			"");
		assert_warned_once("is not text");
	}
}

TEST(a_binary_file_is_refused)
{
	static const char text[] = LINE "\n\0\1\2";

	assert_int_equal(load_map((struct span){text, sizeof(text)}),
			 -FI_EINVAL);
	assert_warned_once("nics.map is not text");
}

TEST(a_bad_line_is_named_and_the_others_apply)
{
	static const char *const forms[] = {
		"gpu:1 mlx5_0\r\n\r\nnonsense\r\n" LINE,
		"gpu:1 mlx5_0\r\rcpu mlx5_0\r" LINE,
		LINE "\n\ngpu:rank mlx5_0",
		LINE "\n\ngpu:1 # mlx5_0",
		"\n\ngpu:0\n" LINE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(mapped(forms[i]), "mlx5_3 mlx5_1");
		assert_warned_once("nics.map:3: line skipped");
	}
}

TEST(a_mistyped_first_line_is_no_title)
{
	static const char *const forms[] = {
		"0000:27:00 mlx5_9\n" LINE, "gpu:l mlx5_0\n" LINE,
		"first,mlx5_0\n" LINE,	    "2,mlx5_0,GPU1\n" LINE,
		"gpu01,2,mlx5_0\n" LINE,    "gpu:1,gpu:2,mlx5_0\n" LINE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		assert_string_equal(mapped(forms[i]), "mlx5_3 mlx5_1");
		assert_warned_once("nics.map:1: line skipped");
	}
}

TEST(what_surrounds_a_pasted_table_is_reported_and_harmless)
{
	assert_string_equal(mapped("```csv\n" LINE "\n```\n"), "mlx5_3 mlx5_1");
	assert_warned_once("nics.map:3: line skipped");
	assert_string_equal(mapped("GPU,NIC,NIC,Note\n" LINE ",checked"),
			    "mlx5_3 mlx5_1");
	assert_warned_once("nics.map:2: unknown NIC \"checked\"");
}

TEST(of_a_device_named_twice_the_first_line_stands)
{
	assert_string_equal(mapped(LINE "\ngpu:1 ib0\ngpu:0 mlx5_1 mlx5_3"),
			    "mlx5_3 mlx5_1");
	assert_warned_once("nics.map:3: line skipped: 0000:17:00.0 is named "
			   "twice, and line 1 stands");
	assert_string_equal(mapped("gpu:0 mlx5_3\n" LINE), "mlx5_3");
	assert_warned_once("named twice");
	assert_string_equal(mapped(LINE "\ngpu:0 ib3 MLX5_1:1"),
			    "mlx5_3 mlx5_1");
	assert_silent();
}

TEST(lines_for_devices_of_other_processes_are_no_fault)
{
	assert_string_equal(mapped("gpu:8 ib0\ngpu:9 ib1\nGPU-dd ib2\nee:00.0 "
				   "mlx5_9\n" LINE),
			    "mlx5_3 mlx5_1");
	assert_silent();
}

TEST(a_file_that_is_no_map_does_not_flood_the_output)
{
	char text[1024] = LINE;

	for (int i = 0; i < 200; i++)
		append_word(text, sizeof(text), "\nx");
	assert_string_equal(mapped(text), "mlx5_3 mlx5_1");
	assert_int_equal(warnings->count, 21);
	assert_non_null(strstr(last_warning().text, "is this file a map?"));
}
