/* SPDX-License-Identifier: BSD-2-Clause */
/* show, and its tables. */
#include <string.h>

#include "choices.h"
#include "commands.h"
#include "output/table.h"
#include "output/text.h"
#include "policy/policy.h"

/* The columns of one table of distances. */
struct block {
	size_t first, end;
	bool named; /* else headed by the NICs' numbers */
};

static void add_row(struct libscols_table *table, const struct choices *choices,
		    const struct choice *row, struct block block)
{
	struct libscols_line *line = table_add_line(table);

	table_add_cell(line, "%s",
		       cell_of_id(row->gpu ? row->number : row->numa).text);
	if (row->gpu)
		table_add_cell(line, "%s", pci_text(row->gpu->addr).text);
	table_add_cell(line, "%s", row->own ? choice_first(row)->name : "none");

	for (size_t i = block.first; i < block.end; i++) {
		const struct rank *rank =
			choice_rank(choices, row, choices->nics[i]);
		struct cell text = cell_of_distance(rank->distance);
		bool is_own = row->own && rank->own;
		struct libscols_cell *cell;

		/* All columns leave room for a mark, so that they line up. */
		if (is_own)
			cell = table_add_cell(line, "%s*", text.text);
		else
			cell = table_add_cell(line, "%-*s",
					      i + 1 < block.end ? 3 : 0,
					      text.text);
		if (is_own)
			scols_cell_set_color(cell, "\033[1;32m");
	}
}

static struct libscols_table *distance_table(const struct choices *choices,
					     struct block block)
{
	struct libscols_table *table = table_new();

	table_add_column(table, choices->machine->gpu_count ? "GPU" : "NUMA",
			 SCOLS_FL_RIGHT);
	if (choices->machine->gpu_count)
		table_add_column(table, "PCI", 0);
	table_add_column(table, "CHOSEN", 0);
	for (size_t i = block.first; i < block.end; i++) {
		char number[24];

		snprintf(number, sizeof(number), "#%zu", i);
		table_add_column(table,
				 block.named ? choices->nics[i]->name : number,
				 0);
	}
	for (size_t i = 0; i < choices->count; i++)
		add_row(table, choices, &choices->rows[i], block);
	return table;
}

/* A column takes three places at least, so a wide block need not be laid out.
 */
static bool fits_screen(const struct choices *choices, struct block block)
{
	struct libscols_table *table;
	size_t width;

	if (3 * (block.end - block.first) > table_screen_width())
		return false;
	table = distance_table(choices, block);
	width = table_width(table);
	scols_unref_table(table);
	return width <= table_screen_width();
}

/*
 * With names if they fit, else numbers, else in as many tables as it takes.
 * Returns whether with names.
 */
static bool print_distances(const struct choices *choices)
{
	size_t total = choices->machine->nic_count, each = total;
	bool named = fits_screen(choices, (struct block){0, total, true});

	for (size_t tables = 2;
	     !named && each > 1 &&
	     !fits_screen(choices, (struct block){total - each, total, false});
	     tables += 1 + tables / 8)
		each = (total + tables - 1) / tables;

	for (size_t first = 0; first < total; first += each) {
		size_t end = first + each < total ? first + each : total;

		table_print(distance_table(choices,
					   (struct block){first, end, named}));
		putchar('\n');
	}
	return named;
}

static void print_legend(const struct choices *choices, bool named)
{
	if (choices->machine->gpu_count)
		printf("*   its own, by the %s policy; CHOSEN is the first\n"
		       "Sn  same PCIe switch, n steps up   HB  same host "
		       "bridge\n",
		       choices->policy->name);
	else
		puts("*   chosen for local rank 0; further ranks take turns "
		     "among equal NICs");
	puts("NU  same NUMA node                 PK  same package       -  "
	     "farther");
	if (!named)
		puts("#n  the NIC of that number below");
	putchar('\n');
}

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
	if (!choices->count || !choices->plans->for_libfabric.orders)
		return;
	putchar('\n');
	print_address_reports(&choices->plans->for_libfabric.reports);
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		const struct order *order = row->for_libfabric;

		if (!order)
			continue;
		printf("In libfabric's lists, %s %s has",
		       row->gpu ? "GPU" : "NUMA node",
		       row->gpu ? pci_text(row->gpu->addr).text :
				  cell_of_id(row->numa).text);
		for (size_t i = 0; i < order->own; i++)
			printf(" %s",
			       printable(order->ranks[i].nic->name).text);
		putchar('\n');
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
			print_legend(&choices, print_distances(&choices));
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
	.help = "a table of GPUs by NICs (the default)",
	.options = options,
	.run = run_show,
};
