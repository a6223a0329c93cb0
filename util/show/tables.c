/* SPDX-License-Identifier: BSD-2-Clause */
/* show's tables: the GPUs, and then the NICs. */
#include "common/table.h"
#include "show/show.h"

#define WIDEST_CELL (sizeof("(NODE)") - 1)

/* More of a GPU's further NICs would not fit on a line. */
#define MAX_NAMED 3

static const char *const link_layers[LINK_LAYER_COUNT] = {
	[LINK_UNKNOWN] = "-",
	[LINK_INFINIBAND] = "IB",
	[LINK_ETHERNET] = "Eth",
};

static void add_distance(struct libscols_line *line,
			 const struct choices *choices,
			 const struct choice *row, const struct nic *nic)
{
	const char *code = distance_code(choices->machine, row->ranking,
					 choice_candidate(row, nic));

	if (choice_has(row, nic))
		scols_cell_set_color(table_add_cell(line, "%s*", code),
				     "\033[1;32m");
	else if (nic_is_usable(nic))
		table_add_cell(line, "%s", code);
	else
		scols_cell_set_color(table_add_cell(line, "(%s)", code),
				     nic->up ? NULL : "red");
}

static void add_chosen(struct libscols_line *line,
		       const struct choices *choices, const struct choice *row)
{
	const struct nic_candidate *own = row->ranking->candidates;
	struct sentence others = {""};

	if (!row->assigned_count)
		return;
	for (size_t i = 1; i < row->assigned_count; i++)
		text_append(others.text, sizeof(others.text), " %s",
			    own[i].nic->name);
	if (row->assigned_count > 1 + MAX_NAMED)
		others = sentence(" %zu more", row->assigned_count - 1);

	table_add_cell(line, "%s",
		       distance_code(choices->machine, row->ranking, own));
	table_add_cell(line, "%s", link_layers[own->nic->link_layer]);
	table_add_cell(line, "%s", cell_of_gbps(nic_mbps(own->nic)).text);
	if (*others.text)
		table_add_cell(line, "%s", others.text + 1);
}

/* With the chosen NIC's facts, or the distances to those from first to end. */
static struct libscols_table *gpu_table(const struct choices *choices,
					bool facts, size_t first, size_t end)
{
	struct libscols_table *table = table_new();
	bool has_gpus = choices->machine->gpu_count;

	table_add_columns(table, has_gpus ? ">GPU PCI" : ">NUMA PCI");
	table_add_columns(table, "CHOSEN LIBFABRIC");
	if (facts)
		table_add_columns(table, "DISTANCE LINK >Gb/s ALSO");
	for (size_t i = first; i < end; i++)
		table_add_column(table, printable(choices->nics[i]->name).text,
				 0);

	for_each_row(row, choices) {
		const struct nic_ranking *listed = row->for_libfabric;
		struct libscols_line *line;

		if (row->ranking->in_other_pod)
			continue;
		line = table_add_line(table);
		table_add_cell(
			line, "%s",
			cell_of_id(has_gpus ? row->number : row->numa).text);
		table_add_cell(line, "%s",
			       has_gpus ? pci_text(row->gpu->addr).text : "-");
		table_add_cell(line, "%s",
			       row->assigned_count ? choice_first(row)->name :
						     "none");
		table_add_cell(line, "%s",
			       listed ? listed->candidates->nic->name : "-");
		if (facts)
			add_chosen(line, choices, row);
		for (size_t i = first; i < end; i++)
			add_distance(line, choices, row, choices->nics[i]);
	}
	table_hide_empty_columns(table);
	return table;
}

/* Where the part of the matrix that begins at first must end. */
static size_t end_of_part(const struct choices *choices, size_t first)
{
	struct libscols_table *leading = gpu_table(choices, false, 0, 0);
	size_t width = table_width(leading), screen = table_screen_width();
	size_t end = first + 1;

	scols_unref_table(leading);
	for (size_t i = first; i < choices->machine->nic_count; i++) {
		size_t name = strlen(printable(choices->nics[i]->name).text);

		width += 1 + (name > WIDEST_CELL ? name : WIDEST_CELL);
		if (width > screen)
			break;
		end = i + 1;
	}
	return end;
}

/* What keeps the NIC from every rank, or "-". */
static const char *rule_on(const struct choices *choices, const struct nic *nic)
{
	const char *rule =
		choices->count ?
			plan_verdict_on(&choices->plans->whole, nic)->rule :
			NULL;

	if (nic->not_in_provider && nic_is_usable(nic))
		return "provider";
	return rule ? rule : "-";
}

static void add_nic(struct libscols_table *table, const struct choices *choices,
		    const struct nic *nic)
{
	struct libscols_line *line = table_add_line(table);
	size_t members_up = count_members_up(&nic->bond);
	int numa = machine_place(choices->machine, nic->addr)->numa;

	table_add_cell(line, "%s", nic->name);
	table_add_cell(line, "%s", pci_text(nic->addr).text);
	table_add_cell(line, "%s", cell_of_id(numa).text);
	scols_cell_set_color(table_add_cell(line, "%s", nic_state(nic)),
			     nic->up ? NULL : "red");
	table_add_cell(line, "%s", link_layers[nic->link_layer]);
	table_add_cell(line, "%s", cell_of_gbps(nic_mbps(nic)).text);
	if (nic->bond.name[0])
		scols_cell_set_color(
			table_add_cell(line, "%s, %zu/%zu up", nic->bond.name,
				       members_up, nic->bond.member_count),
			members_up < nic->bond.member_count ? "red" : NULL);
	else
		table_add_cell(line, "%s",
			       nic->interface_count ? nic->interfaces->name :
						      "-");
	table_add_cell(line, "%s", rule_on(choices, nic));
}

/* Whether the table of GPUs says all that matters of it. */
static bool is_shown(const struct choices *choices, const struct nic *nic)
{
	bool shown = false;

	for (size_t i = 0; i < choices->count; i++)
		shown |= choice_has(&choices->rows[i], nic);
	return shown && count_members_up(&nic->bond) == nic->bond.member_count;
}

static void print_nics(const struct choices *choices, bool all)
{
	struct libscols_table *table = table_new();

	table_add_columns(
		table, "NIC PCI >NUMA STATE LINK >Gb/s INTERFACE DROPPED-BY");
	for (size_t i = 0; i < choices->machine->nic_count; i++)
		if (all || !is_shown(choices, choices->nics[i]))
			add_nic(table, choices, choices->nics[i]);
	table_hide_empty_columns(table);
	if (!scols_table_is_empty(table))
		printf("\n%s", all ? "" : "Unused or degraded:\n");
	table_print(table);
}

static void print_legend(const struct choices *choices, bool all)
{
	puts("\nPIX one PCIe switch, PXB several, PHB a host bridge, NODE one "
	     "NUMA node,");
	if (all)
		puts("SYS farther; * its own; ( ) down, excluded or withheld");
	else
		puts("SYS farther.  show --all has every NIC and distance, and "
		     "explain the reasons.");
	if (!choices->machine->gpu_count)
		puts("The choice is local rank 0's; further ranks take turns "
		     "among equal NICs.");
}

void show_tables(const struct choices *choices, bool all)
{
	size_t nic_count = choices->machine->nic_count, hidden = 0;

	all = all || !choices->count || end_of_part(choices, 0) == nic_count;
	if (!all)
		table_print(gpu_table(choices, true, 0, 0));
	for (size_t first = 0, end; all && choices->count && first < nic_count;
	     first = end) {
		end = end_of_part(choices, first);
		if (first)
			putchar('\n');
		table_print(gpu_table(choices, false, first, end));
	}
	print_nics(choices, all || !choices->machine->gpu_count);
	print_legend(choices, all);

	for (size_t i = 0; i < choices->count; i++)
		hidden += choices->rows[i].ranking->in_other_pod;
	if (hidden)
		printf("This is a pod's view, without the %zu GPU%s that it "
		       "may not open.\n",
		       hidden, hidden == 1 ? "" : "s");
}
