/* SPDX-License-Identifier: BSD-2-Clause */
/* show, and its table of NICs. */
#include "common/choices.h"
#include "common/commands.h"
#include "common/paragraph.h"
#include "common/table.h"
#include "common/text.h"

static void add_nic(struct libscols_table *table, const struct choices *choices,
		    size_t number)
{
	static const char *const link_layers[LINK_LAYER_COUNT] = {
		[LINK_UNKNOWN] = "-",
		[LINK_INFINIBAND] = "IB",
		[LINK_ETHERNET] = "Eth",
	};
	struct libscols_line *line = table_add_line(table);
	const struct nic *nic = choices->nics[number];
	struct libscols_cell *cell;
	size_t members_up = 0;

	table_add_cell(line, "%zu", number);
	table_add_cell(line, "%s", nic->name);
	table_add_cell(line, "%s", pci_text(nic->addr).text);
	table_add_cell(
		line, "%s",
		cell_of_id(machine_place(choices->machine, nic->addr)->numa)
			.text);
	cell = table_add_cell(line, "%s", nic_state(nic));
	if (!nic->up)
		scols_cell_set_color(cell, "red");
	table_add_cell(line, "%s", link_layers[nic->link_layer]);
	table_add_cell(line, "%s", cell_of_gbps(nic_mbps(nic)).text);
	table_add_cell(line, "%s",
		       nic->interface_count ? nic->interfaces[0].name : "-");

	if (!nic->bond.name[0]) {
		table_add_cell(line, "-");
		return;
	}
	for (size_t i = 0; i < nic->bond.member_count; i++)
		members_up += nic->bond.members[i].up;
	cell = table_add_cell(line, "%s, %zu/%zu up", nic->bond.name,
			      members_up, nic->bond.member_count);
	if (members_up < nic->bond.member_count)
		scols_cell_set_color(cell, "red");
}

static void print_nics(const struct choices *choices)
{
	struct libscols_table *table = table_new();

	table_add_column(table, "#", SCOLS_FL_RIGHT);
	table_add_column(table, "NIC", 0);
	table_add_column(table, "PCI", 0);
	table_add_column(table, "NUMA", SCOLS_FL_RIGHT);
	table_add_column(table, "STATE", 0);
	table_add_column(table, "LINK", 0);
	table_add_column(table, "Gb/s", SCOLS_FL_RIGHT);
	table_add_column(table, "INTERFACE", 0);
	table_add_column(table, "BOND", 0);
	for (size_t i = 0; i < choices->machine->nic_count; i++)
		add_nic(table, choices, i);
	table_print(table);
}

static void print_libfabrics_choices(const struct choices *choices)
{
	if (!choices->count || !choices->plans->for_libfabric.rankings)
		return;
	putchar('\n');
	print_address_reports(&choices->plans->for_libfabric.reports);
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		const struct nic_ranking *ranking = row->for_libfabric;
		char *names;

		if (!ranking)
			continue;
		names = list_of_assigned_nics(ranking);
		print_wrapped(stdout, 4, "In libfabric's lists, %s %s has%s",
			      row->gpu ? "GPU" : "NUMA node",
			      row->gpu ? pci_text(row->gpu->addr).text :
					 cell_of_id(row->numa).text,
			      names);
		free(names);
	}
}

static int run_show(struct invocation *invocation)
{
	struct choices choices;

	options_exclude(&invocation->options, "json", "dot");
	invocation_need_machine(invocation);
	choices_make(&choices, invocation);

	if (option_value(&invocation->options, "json")) {
		show_json(&choices);
	} else if (option_value(&invocation->options, "dot")) {
		show_dot(&choices);
	} else {
		if (choices.count)
			show_matrix(&choices);
		print_nics(&choices);
		print_libfabrics_choices(&choices);
		invocation_note_idle_plugin(invocation);
	}
	choices_free(&choices);
	return choices.policy_works ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option options[] = {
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
