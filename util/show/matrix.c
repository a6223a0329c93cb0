/* SPDX-License-Identifier: BSD-2-Clause */
/* show's matrix of distances, in as many tables as the screen needs. */
#include <string.h>

#include "common/choices.h"
#include "common/table.h"
#include "common/text.h"
#include "policy/plan.h"

struct matrix {
	const struct choices *choices;
	size_t *widths; /* of each NIC's widest cell */
	size_t room;	/* beside the columns that each table repeats */
	bool named;	/* else headed by the NICs' numbers */
};

static bool is_from_nccl_file(const struct device *device)
{
	return device->place.depth &&
	       !pci_is_host_bridge(device->place.path[0]);
}

/* The plan counts the GPU's steps alone, but PIX holds for both ends. */
static struct distance both_ways(const struct machine *machine,
				 const struct choice *row,
				 const struct nic_candidate *candidate)
{
	struct distance distance = candidate->distance, back;
	const struct device *gpu, *nic;

	if (distance.kind != DISTANCE_SWITCH)
		return distance;
	gpu = machine_device(machine, row->gpu->addr);
	nic = device_of_nic(machine, candidate->nic);
	back = distance_between(machine, nic, gpu);
	if (back.steps > distance.steps)
		distance.steps = back.steps;

	/* Such a file has one level for a switch, and not one for each port. */
	if (is_from_nccl_file(gpu) && is_from_nccl_file(nic))
		distance.steps *= STEPS_PER_SWITCH;
	return distance;
}

static struct cell cell_at(const struct choices *choices,
			   const struct choice *row, const struct nic *nic)
{
	struct cell word = cell_of_distance(both_ways(
		choices->machine, row, choice_candidate(choices, row, nic)));
	struct cell cell;

	if (choice_has(choices, row, nic))
		strcat(word.text, "*");
	if (nic_is_usable(nic))
		return word;
	snprintf(cell.text, sizeof(cell.text), "(%.8s)", word.text);
	return cell;
}

static struct printable heading(const struct matrix *matrix, size_t index)
{
	struct printable number;

	if (matrix->named)
		return printable(matrix->choices->nics[index]->name);
	snprintf(number.text, sizeof(number.text), "#%zu", index);
	return number;
}

static void add_row(struct libscols_table *table, const struct choices *choices,
		    const struct choice *row, size_t first, size_t end)
{
	struct libscols_line *line = table_add_line(table);

	table_add_cell(line, "%s",
		       cell_of_id(row->gpu ? row->number : row->numa).text);
	if (row->gpu)
		table_add_cell(line, "%s", pci_text(row->gpu->addr).text);
	table_add_cell(line, "%s",
		       row->assigned_count ? choice_first(row)->name : "none");

	for (size_t i = first; i < end; i++) {
		const struct nic *nic = choices->nics[i];
		struct libscols_cell *cell = table_add_cell(
			line, "%s", cell_at(choices, row, nic).text);

		if (choice_has(choices, row, nic))
			scols_cell_set_color(cell, "\033[1;32m");
		else if (!nic->up)
			scols_cell_set_color(cell, "red");
	}
}

static struct libscols_table *table_of(const struct matrix *matrix,
				       size_t first, size_t end)
{
	const struct choices *choices = matrix->choices;
	struct libscols_table *table = table_new();

	table_add_column(table, choices->machine->gpu_count ? "GPU" : "NUMA",
			 SCOLS_FL_RIGHT);
	if (choices->machine->gpu_count)
		table_add_column(table, "PCI", 0);
	table_add_column(table, "CHOSEN", 0);
	for (size_t i = first; i < end; i++)
		table_add_column(table, heading(matrix, i).text, 0);
	for (size_t i = 0; i < choices->count; i++)
		if (!choices->rows[i].ranking->in_other_pod)
			add_row(table, choices, &choices->rows[i], first, end);
	return table;
}

/* Laying tables out on trial would take most of a large node's time. */
static void measure(struct matrix *matrix)
{
	const struct choices *choices = matrix->choices;
	struct libscols_table *repeated = table_of(matrix, 0, 0);
	size_t taken = table_width(repeated), screen = table_screen_width();

	scols_unref_table(repeated);
	matrix->room = screen > taken ? screen - taken : 0;
	need_memory(ARRAY_NEW(matrix->widths, choices->machine->nic_count));
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		for (size_t i = 0; !row->ranking->in_other_pod &&
				   i < choices->machine->nic_count;
		     i++) {
			size_t width = strlen(
				cell_at(choices, row, choices->nics[i]).text);

			if (width > matrix->widths[i])
				matrix->widths[i] = width;
		}
	}
}

/* A table has one NIC at least. */
static size_t end_of_table(const struct matrix *matrix, size_t first)
{
	size_t end = first;

	for (size_t taken = 0; end < matrix->choices->machine->nic_count;
	     end++) {
		size_t width = strlen(heading(matrix, end).text);

		taken +=
			1 + (width > matrix->widths[end] ? width :
							   matrix->widths[end]);
		if (taken > matrix->room && end > first)
			break;
	}
	return end;
}

static size_t count_tables(struct matrix matrix, bool named)
{
	size_t count = 0;

	matrix.named = named;
	for (size_t first = 0; first < matrix.choices->machine->nic_count;
	     first = end_of_table(&matrix, first))
		count++;
	return count;
}

static void print_legend(const struct matrix *matrix)
{
	const struct choices *choices = matrix->choices;
	size_t left_out = 0;
	bool marked = false;

	if (choices->machine->gpu_count)
		printf("*     its own, by the %s policy; CHOSEN is the first\n"
		       "PIX   one PCIe switch    PXB   several switches    "
		       "PHB   a host bridge\n",
		       policy_names[choices->policy]);
	else
		puts("*     chosen for local rank 0; further ranks take turns "
		     "among equal NICs");
	puts("NODE  same NUMA node     SYS   across NUMA nodes, or not known "
	     "to be nearer");

	for (size_t i = 0; i < choices->machine->nic_count; i++)
		marked |= !nic_is_usable(choices->nics[i]);
	if (marked)
		puts("( )   the NIC is down, excluded or withheld from this "
		     "process: see STATE");
	if (!matrix->named)
		puts("#n    the NIC of that number below");

	for (size_t i = 0; i < choices->count; i++)
		left_out += choices->rows[i].ranking->in_other_pod;
	if (left_out)
		printf("This is a pod's view, without the %zu GPU%s that it "
		       "may "
		       "not open.\n",
		       left_out, left_out == 1 ? "" : "s");
	putchar('\n');
}

void show_matrix(const struct choices *choices)
{
	struct matrix matrix = {.choices = choices};

	measure(&matrix);
	matrix.named =
		count_tables(matrix, true) <= count_tables(matrix, false);
	for (size_t first = 0, end; first < choices->machine->nic_count;
	     first = end) {
		end = end_of_table(&matrix, first);
		table_print(table_of(&matrix, first, end));
		putchar('\n');
	}
	print_legend(&matrix);
	free(matrix.widths);
}
