/* SPDX-License-Identifier: BSD-2-Clause */
/* show: each GPU's NIC, and each NIC's state. */
#include "show/show.h"

static int run_show(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	struct choices choices;

	options_exclude(options, "json", "dot");
	options_exclude(options, "all", "json");
	options_exclude(options, "all", "dot");
	invocation->minds_filters = invocation->skips_links = true;
	if (!invocation_need_machine(invocation))
		return EXIT_FAILURE;
	choices_make(&choices, invocation);

	if (option_value(options, "json")) {
		show_json(&choices);
	} else if (option_value(options, "dot")) {
		show_dot(&choices);
	} else {
		show_tables(&choices, option_value(options, "all"));
		if (choices.count)
			print_in_force(choices.plans);
	}
	choices_free(&choices);
	return choices.policy_works ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
	{"all", NULL, "every NIC and distance, however many"},
	JSON_OPTION,
	{"dot", NULL, "draw the PCI tree for Graphviz"},
	FROM_OPTION,
	{0},
};

const struct command show_command = {
	.name = "show",
	.summary = "each GPU's NIC, and each NIC's state (the default)",
	.help = "Shows which NIC each GPU gets, how far away it is, and each "
		"NIC's state and speed.",
	.example = "fi_affinity show --exclude mlx5_3",
	.options = options,
	.settings = TAKES_PLAN | TAKES(RAILS),
	.run = run_show,
};
