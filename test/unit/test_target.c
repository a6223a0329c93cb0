/* SPDX-License-Identifier: BSD-2-Clause */
/* The forms of a target and of a policy's name, and what they resolve to. */
#include "check.h"
#include "policy/plan.h"

/* An address, "cpu", "garbled" or "absent". */
static const char *resolved(const char *text)
{
	static struct pci_text out;
	struct target target;
	int ret;

	target_parse(span_of(text), &target);
	ret = target_resolve(machine, process, &target,
			     sentence("target \"%.80s\"", text).text, warnings);

	if (ret)
		return ret == -FI_EINVAL ? "garbled" : "absent";
	out = pci_text(target.addr);
	return target.addr == PCI_NONE ? "cpu" : out.text;
}

TEST(every_pci_spelling_is_one_device)
{
	static const char *const forms[] = {
		"0000:3b:00.0",		"3B:00.0",     "00000000:3B:00.0",
		"pci:0000:3b:00.0",	"PCI:3b:00.0", "0:3b:0.0",
		" \"0000:3b:00.0\"\r\n"};

	add_device("3b", UNKNOWN);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		assert_string_equal(resolved(forms[i]), "0000:3b:00.0");
	assert_silent();
}

TEST(all_four_fields_of_an_address_count)
{
	add_device("10001:80:05.1", UNKNOWN);
	assert_string_equal(resolved("10001:80:05.1"), "10001:80:05.1");
	assert_string_equal(resolved("0001:80:05.1"), "absent");
	assert_warned_once("no such PCI device");
	assert_string_equal(resolved("80:05.1"), "absent");
	assert_string_equal(resolved("10001:81:05.1"), "absent");
	assert_string_equal(resolved("10001:80:04.1"), "absent");
	assert_string_equal(resolved("10001:80:05.0"), "absent");
}

TEST(garbled_targets_are_refused)
{
	static const char *const forms[] = {
		"",
		"0",
		"17:00",
		"17:00.",
		"17:00.8",
		"17:20.0",
		"117:00.0",
		"17:00.0x",
		"0:0:17:00.0",
		"100000000:17:00.0",
		"17:00.0,27:00.0",
		"pci:",
		"pci:cpu",
		"gpu",
		"gpu:",
		"gpu:-1",
		"gpu:1x",
		"gpu:0,1",
		"gpu:4294967296",
		"gpu:ranks",
		"GPU-",
		"GPU-xyz",
		"GPU-aa11aa11-0000-4000-8000-00000000000000000000",
		"cpu0",
		"mlx5_0"};

	add_sample_machine();
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (strcmp(resolved(forms[i]), "garbled") != 0)
			fail_msg("\"%s\" was read", forms[i]);
		assert_warned_once("is not a device");
	}
}

TEST(gpu_numbers_follow_the_runtime)
{
	add_gpu("47", 0);
	add_gpu("17", 0);
	assert_string_equal(resolved("gpu:0"), "0000:47:00.0");
	assert_string_equal(resolved("GPU:1"), "0000:17:00.0");
	assert_silent();
	assert_string_equal(resolved("gpu:2"), "absent");
	assert_warned_once("sees 2 GPUs");
}

TEST(the_local_rank_wraps_round_the_visible_gpus)
{
	add_sample_machine();
	assert_string_equal(resolved("gpu:rank"), "0000:17:00.0");
	process->local_rank = 6;
	assert_string_equal(resolved("GPU:Rank"), "0000:37:00.0");
	assert_string_equal(resolved("gpu:1"), "0000:27:00.0");
	process->gpu_count = 1;
	assert_string_equal(resolved("gpu:rank"), "0000:17:00.0");
	assert_silent();
}

TEST(with_no_visible_gpu_the_rank_means_the_cpus)
{
	add_sample_machine();
	process->gpu_count = 0;
	process->local_rank = 3;
	assert_string_equal(resolved("gpu:rank"), "cpu");
	assert_string_equal(resolved("CPU"), "cpu");
	assert_silent();
	assert_string_equal(resolved("gpu:0"), "absent");
}

TEST(a_uuid_needs_a_unique_prefix)
{
	add_sample_machine();
	assert_string_equal(
		resolved("GPU-aa22aa22-0000-4000-8000-000000000000"),
		"0000:27:00.0");
	assert_string_equal(resolved("gpu-B"), "0000:37:00.0");
	assert_silent();
	assert_string_equal(resolved("GPU-aa"), "absent");
	assert_warned_once("ambiguous");
	assert_string_equal(resolved("GPU-dd"), "absent");
	assert_warned_once("no GPU with this UUID");
}

TEST(doubt_about_the_numbering_concerns_numbers_alone)
{
	add_sample_machine();
	process->numbering = NUMBERING_MIXED_MODELS;
	assert_string_equal(resolved("GPU-cc"), "0000:47:00.0");
	assert_silent();
	assert_string_equal(resolved("gpu:1"), "0000:27:00.0");
	assert_warned_once("CUDA_DEVICE_ORDER=PCI_BUS_ID");

	process->numbering = NUMBERING_UNREADABLE;
	process->gpu_count = 0;
	assert_string_equal(resolved("17:00.0"), "0000:17:00.0");
	assert_string_equal(resolved("gpu:0"), "absent");
	assert_warned_once("give a PCI address");
	assert_string_equal(resolved("gpu:rank"), "cpu");
	assert_warned_once("give a PCI address");
}

TEST(policy_names_are_whole_words_in_any_case)
{
	assert_int_equal(policy_parse(NULL), POLICY_NONE);
	assert_int_equal(policy_parse(""), POLICY_NONE);
	assert_int_equal(policy_parse("AUTO"), POLICY_AUTO);
	assert_int_equal(policy_parse(" Manual\n"), POLICY_MANUAL);
	assert_int_equal(policy_parse("off"), POLICY_OFF);
	assert_int_equal(policy_parse("aut"), POLICY_INVALID);
	assert_int_equal(policy_parse("automatic"), POLICY_INVALID);
}
