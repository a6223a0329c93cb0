/* SPDX-License-Identifier: BSD-2-Clause */
/* What a map's lines mean to this process, and which of them are skipped. */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "config/map.h"

struct complaints {
	const char *path;
	struct reports *reports;
	size_t count;
};

static void skip_line(struct complaints *complaints, const struct map_row *row,
		      const char *cause, const char *remedy)
{
	if (complaints->count < MAP_MAX_REPORTS)
		report_add(complaints->reports, REPORT_BAD_SETTING, remedy,
			   "%s:%u: line skipped: %s", complaints->path,
			   row->number, cause);
	else if (complaints->count == MAP_MAX_REPORTS)
		report_add(complaints->reports, REPORT_BAD_SETTING,
			   "is this file a map?", "%s: more lines are bad",
			   complaints->path);
	complaints->count++;
}

static void check_form(struct complaints *complaints, const struct map_row *row,
		       bool follows_entry)
{
	if (row->kind == MAP_ROW_SEVERAL_GPUS)
		skip_line(complaints, row, "it may name several GPUs",
			  "name one, by its PCI address or as gpu:N");
	else if (row->kind == MAP_ROW_ENTRY && !row->nic_count)
		skip_line(complaints, row, "it names no NIC",
			  "put one after the device");
	else if (row->kind == MAP_ROW_NO_DEVICE ||
		 (row->kind == MAP_ROW_TITLE && follows_entry))
		skip_line(complaints, row,
			  sentence("\"%.*s\" is not a device",
				   SPAN_ARG(row->first))
				  .text,
			  "start with a PCI address, gpu:N or GPU-UUID");
}

/* Of a device's rows, the one that stands sorts first. */
static int by_device(const void *left, const void *right)
{
	const struct map_row *a = left, *b = right;

	if (a->device.addr != b->device.addr)
		return COMPARE(a->device.addr, b->device.addr);
	if (!a->nic_count != !b->nic_count)
		return a->nic_count ? -1 : 1;
	return COMPARE(a->number, b->number);
}

static bool name_same_nics(const struct machine *machine,
			   const struct map_row *a, const struct map_row *b)
{
	bool same = a->nic_count == b->nic_count;

	for (size_t i = 0; same && i < a->nic_count; i++)
		same = machine_match_nic(machine, a->nics[i], NULL) ==
		       machine_match_nic(machine, b->nics[i], NULL);
	return same;
}

static void check_repeats(struct complaints *complaints,
			  const struct machine *machine,
			  const struct map_rows *rows)
{
	const struct map_row *first = rows->items;

	for (const struct map_row *row = first; row < rows->items + rows->count;
	     row++) {
		if (row->device.addr != first->device.addr)
			first = row;
		else if (row->device.addr != PCI_NONE && row->nic_count &&
			 !name_same_nics(machine, first, row))
			skip_line(
				complaints, row,
				sentence(
					"%s is named twice, and line %u stands",
					pci_text(row->device.addr).text,
					first->number)
					.text,
				"remove one");
	}
}

int map_rows_read(struct map_rows *rows, const struct map *map,
		  const struct machine *machine, const struct process *process,
		  struct reports *reports)
{

	struct complaints complaints = {.path = map->path, .reports = reports};

	*rows = (struct map_rows){0};
	if (!ARRAY_NEW(rows->items, map->count) ||
	    !ARRAY_NEW(rows->names, map->word_count))
		return -FI_ENOMEM;

	for (size_t i = 0; i < map->count; i++) {
		struct map_row row =
			map_read_row(map, &map->lines[i], machine,
				     rows->names + map->lines[i].first);

		check_form(&complaints, &row, rows->count);
		if (row.kind != MAP_ROW_ENTRY)
			continue;

		/* One map serves many processes, so a device may well be
		 * missing. */
		if (row.device.kind != TARGET_PCI &&
		    target_resolve(machine, process, &row.device, "", NULL)) {
			rows->has_absent_number |=
				row.device.kind == TARGET_GPU_NUMBER;
			row.device.addr = PCI_NONE;
		}
		rows->items[rows->count++] = row;
	}
	qsort(rows->items, rows->count, sizeof(*rows->items), by_device);
	check_repeats(&complaints, machine, rows);
	return 0;
}

void map_rows_free(struct map_rows *rows)
{
	free(rows->items);
	free(rows->names);
}

bool map_row_check_nics(const struct map *map, const struct machine *machine,
			const struct map_row *row, struct reports *reports)
{
	const char *path = map->path;

	for (size_t i = 0; i < row->nic_count; i++) {
		const struct nic *nic =
			machine_match_nic(machine, row->nics[i], NULL);
		int port = nic ? nic_port_in_name(nic, row->nics[i]) : UNKNOWN;

		if (!nic) {
			report_add(reports, REPORT_BAD_SETTING, NIC_NAME_REMEDY,
				   "%s:%u: unknown NIC \"%.*s\"", path,
				   row->number, SPAN_ARG(row->nics[i]));
			return false;
		}
		if (port != UNKNOWN && port != nic->port && nic->up)
			report_add(reports, REPORT_BAD_SETTING,
				   "leave the port out",
				   "%s:%u: %s is used through port %d, not %d",
				   path, row->number, nic->name, nic->port,
				   port);
	}
	return true;
}
