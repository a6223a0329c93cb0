/* SPDX-License-Identifier: BSD-2-Clause */
/* map: each GPU's own NICs, for the manual policy or for another program. */
#include "map/formats.h"

static const struct format {
	const char *name;
	bool (*print)(const struct choices *choices);
	bool needs_gpus, by_number;
} formats[] = {
	{"manual", map_for_manual, true, false},
	{"vllm", map_for_vllm, true, false},
	{"sglang", map_for_sglang, true, true},
	{"mooncake", map_for_mooncake, false, true},
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || span_is(span_of(name), formats[i].name))
			return &formats[i];
	refuse_value("format", name, "use manual, vllm, sglang or mooncake");
}

const struct choice *map_row_of(const struct choices *choices, size_t number)
{
	const struct gpu *gpu = machine_gpu(
		choices->machine, choices->plans->process.gpus[number]);

	return gpu ? &choices->rows[gpu - choices->machine->gpus] : NULL;
}

static bool gpus_have_numbers(const struct choices *choices)
{
	const struct process *process = &choices->plans->process;
	const char *problem = NULL;

	if (process->numbering == NUMBERING_UNREADABLE)
		problem = "only a GPU runtime can tell which GPUs the UUIDs in "
			  "*_VISIBLE_DEVICES mean; list them by number";
	else if (!process->gpu_count && choices->machine->gpu_count)
		problem = "this process sees no GPU; run it with the server's "
			  "*_VISIBLE_DEVICES";
	else if (process->numbering == NUMBERING_MIXED_MODELS)
		warnx("the GPUs are of mixed models, which CUDA may number "
		      "otherwise; set CUDA_DEVICE_ORDER=PCI_BUS_ID");
	for (size_t i = 0; i < process->gpu_count; i++)
		if (!map_row_of(choices, i))
			problem = "a GPU is not among this node's PCI devices";
	if (problem)
		warnx("%s", problem);
	return !problem;
}

/* The servers split their lists at commas, and strip blanks. */
static bool can_carry(const char *name)
{
	if (!strchr(name, ',') && !strcmp(printable(name).text, name) &&
	    *name != ' ' && name[strlen(name) - 1] != ' ')
		return true;
	warnx("the map cannot carry the name \"%s\"; rename or exclude the NIC",
	      printable(name).text);
	return false;
}

/* A worker whose GPU is not in the map fails. */
static bool suits_server(const struct choices *choices, bool by_number)
{
	const struct machine *machine = choices->machine;
	bool has_nic = false;

	if (by_number && !gpus_have_numbers(choices))
		return false;
	for (size_t i = 0; i < choices->count; i++) {
		const struct choice *row = &choices->rows[i];

		if (row->number != UNKNOWN && !row->assigned_count) {
			warnx("GPU %s has no NIC to map",
			      pci_text(row->gpu->addr).text);
			return false;
		}
		has_nic |= row->assigned_count > 0;
	}
	for (size_t i = 0; i < machine->nic_count; i++)
		if (choices_use(choices, &machine->nics[i]) &&
		    !can_carry(machine->nics[i].name))
			return false;
	if (!has_nic)
		warnx("there is no NIC to map");
	return has_nic;
}

static int run_map(struct invocation *invocation)
{
	const struct format *format =
		find_format(option_value(&invocation->options, "format"));
	bool is_manual = format->print == map_for_manual, whole;
	struct choices choices;

	if (is_manual && !invocation->options.settings[SETTING_POLICY])
		need_resources(
			settings_give(&invocation->snapshot.config.settings,
				      SETTING_POLICY, "auto"));
	invocation->skips_links = true;
	if (!invocation_need_machine(invocation))
		return EXIT_FAILURE;
	if (format->needs_gpus && !invocation->snapshot.machine.gpu_count) {
		warnx("this node has no GPU to map; use the auto policy with "
		      "the target cpu");
		return EXIT_FAILURE;
	}

	choices_make(&choices, invocation);
	whole = choices.policy_works &&
		(is_manual || suits_server(&choices, format->by_number)) &&
		format->print(&choices);
	choices_free(&choices);
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"format", "manual|vllm|sglang|mooncake", "whose map it is"},
	FROM_OPTION,
	{0},
};

const struct command map_command = {
	.name = "map",
	.summary =
		"print the choice as a map, also for vLLM, SGLang or Mooncake",
	.help = "Prints each GPU's NICs as a map: by default one for the "
		"manual policy, which pins what auto chose.",
	.example = "fi_affinity map > nics.map",
	.options = options,
	.settings = TAKES_PLAN | TAKES(RAILS),
	.run = run_map,
};
