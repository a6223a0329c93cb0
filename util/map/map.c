/* SPDX-License-Identifier: BSD-2-Clause */
/* map: each GPU's own NICs, for the manual policy or for another program. */
#include <err.h>
#include <string.h>

#include "common/commands.h"
#include "map/formats.h"
#include "common/text.h"

static const struct format {
	const char *name;
	bool (*print)(const struct choices *choices);
	const char *policy; /* NULL for the one that is set */
	bool needs_gpus;
} formats[] = {
	{"manual", map_for_manual, "auto", true},
	{"vllm", map_for_vllm, NULL, true},
	{"sglang", map_for_sglang, NULL, true},
	{"mooncake", map_for_mooncake, NULL, false},
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!name || !strcmp(name, formats[i].name))
			return &formats[i];
	errx(EXIT_USAGE,
	     "unknown format \"%s\"; use manual, vllm, sglang or mooncake",
	     printable(name).text);
}

static int run_map(struct invocation *invocation)
{
	const struct format *format =
		find_format(option_value(&invocation->options, "format"));
	struct choices choices;
	bool whole;

	if (format->policy && !invocation->options.settings[SETTING_POLICY])
		need_resources(
			settings_give(&invocation->snapshot.config.settings,
				      SETTING_POLICY, format->policy));
	invocation_need_machine(invocation);
	if (format->needs_gpus && !invocation->snapshot.machine.gpu_count) {
		warnx("this node has no GPU to map; use the auto policy with "
		      "the target cpu");
		return EXIT_FAILURE;
	}

	choices_make(&choices, invocation);
	whole = format->print(&choices);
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
