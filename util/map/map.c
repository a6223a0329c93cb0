/* SPDX-License-Identifier: BSD-2-Clause */
/* map: each GPU's own NICs, for the manual policy or for another program. */
#include <err.h>
#include <string.h>

#include "common/commands.h"
#include "map/formats.h"
#include "common/text.h"

#define FORMAT_NAMES "manual (the default), vllm, sglang or mooncake"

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
	errx(EXIT_USAGE, "unknown format \"%s\"; use " FORMAT_NAMES,
	     printable(name).text);
}

static int run_map(struct invocation *invocation)
{
	const struct format *format =
		find_format(option_value(&invocation->options, "format"));
	struct choices choices;
	bool whole;

	if (format->policy)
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
	{"format", "NAME", FORMAT_NAMES},
	FROM_OPTION,
	{0},
};

const struct command map_command = {
	.name = "map",
	.help = "each GPU's own NICs, as a map file",
	.options = options,
	.run = run_map,
};
