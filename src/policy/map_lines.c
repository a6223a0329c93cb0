/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

/* A file that is no map at all must not flood the job's output. */
#define MAX_COMPLAINTS 20

struct complaints {
	const struct map *map;
	struct reports *reports;
	size_t count;
};

/* Where one more goes, or NULL once there were enough. */
static struct reports *complain(struct complaints *complaints)
{
	if (complaints->count++ == MAX_COMPLAINTS)
		report_add(complaints->reports, REPORT_BAD_SETTING,
			   "is this file a map?", "%s: more lines are bad",
			   complaints->map->path);
	return complaints->count > MAX_COMPLAINTS ? NULL : complaints->reports;
}

/* A mistyped first entry, such as "GPU 0 mlx5_0", must not pass for a title. */
static bool is_title(const struct machine *machine, struct span text)
{
	struct span field;
	int number;

	map_next_field(&text, &field);
	if (machine_match_nic(machine, field, NULL) ||
	    (field.text[0] >= '0' && field.text[0] <= '9' &&
	     memchr(field.text, ':', field.len)))
		return false;
	while (map_next_field(&text, &field))
		if (!span_to_int(field, &number))
			return !machine_match_nic(machine, field, NULL);
	return true;
}

static void check_form(struct complaints *complaints,
		       const struct machine *machine)
{
	const struct map *map = complaints->map;

	for (size_t i = 0; i < map->stray_count; i++) {
		const struct map_stray *stray = &map->strays[i];

		if ((map->count && stray->number > map->lines[0].number) ||
		    !is_title(machine, stray->text))
			report_add(
				complain(complaints), REPORT_BAD_SETTING,
				"start with a PCI address, gpu:N or GPU-UUID",
				"%s:%u: line skipped: \"%.*s\" is not a device",
				map->path, stray->number,
				SPAN_ARG(stray->first));
	}
	for (size_t i = 0; i < map->count; i++)
		if (!map->lines[i].nics.len)
			report_add(complain(complaints), REPORT_BAD_SETTING,
				   "put one after the device",
				   "%s:%u: line skipped: it names no NIC",
				   map->path, map->lines[i].number);
}

/* Of a device's lines, the one that stands sorts first. */
static int by_device(const void *left, const void *right)
{
	const struct map_line *a = left, *b = right;

	if (a->device.addr != b->device.addr)
		return COMPARE(a->device.addr, b->device.addr);
	if (!a->nics.len != !b->nics.len)
		return a->nics.len ? -1 : 1;
	return COMPARE(a->number, b->number);
}

static bool name_same_nics(const struct machine *machine, struct span a,
			   struct span b)
{
	struct span left, right;

	while (map_next_field(&a, &left))
		if (!map_next_field(&b, &right) ||
		    machine_match_nic(machine, left, NULL) !=
			    machine_match_nic(machine, right, NULL))
			return false;
	return !map_next_field(&b, &right);
}

static void check_repeats(struct complaints *complaints,
			  const struct machine *machine,
			  const struct map_lines *lines)
{
	const struct map_line *standing = lines->items;

	for (size_t i = 1; i < lines->count; i++) {
		const struct map_line *line = &lines->items[i];

		if (line->device.addr != standing->device.addr)
			standing = line;
		else if (line->device.addr != PCI_NONE && line->nics.len &&
			 !name_same_nics(machine, standing->nics, line->nics))
			report_add(
				complain(complaints), REPORT_BAD_SETTING,
				"remove one",
				"%s:%u: line skipped: %s is named twice, and "
				"line %u stands",
				complaints->map->path, line->number,
				pci_text(line->device.addr).text,
				standing->number);
	}
}

int map_lines_resolve(struct map_lines *lines, const struct plan_input *input,
		      struct reports *reports)
{
	const struct map *map = &input->config->map;
	struct complaints complaints = {.map = map, .reports = reports};

	lines->count = map->count;
	lines->items = array_copy(map->lines, map->count, sizeof(*map->lines));
	if (!lines->items)
		return -FI_ENOMEM;

	/* One map serves many processes, so a device may well be missing. */
	for (size_t i = 0; i < lines->count; i++) {
		struct target *device = &lines->items[i].device;

		if (device->kind != TARGET_PCI &&
		    target_resolve(input->machine, input->process, device, "",
				   NULL))
			device->addr = PCI_NONE;
	}
	qsort(lines->items, lines->count, sizeof(*lines->items), by_device);

	check_form(&complaints, input->machine);
	check_repeats(&complaints, input->machine, lines);
	return 0;
}

const struct map_line *map_lines_find(const struct map_lines *lines,
				      pci_addr_t addr)
{
	for (size_t i = 0; i < lines->count; i++)
		if (lines->items[i].device.addr == addr)
			return &lines->items[i];
	return NULL;
}

bool map_line_check_nics(const struct map *map, const struct map_line *line,
			 const struct machine *machine, struct reports *reports)
{
	struct span rest = line->nics, name;

	while (map_next_field(&rest, &name)) {
		if (machine_match_nic(machine, name, NULL))
			continue;
		report_add(reports, REPORT_BAD_SETTING, NIC_NAME_REMEDY,
			   "%s:%u: unknown NIC \"%.*s\"", map->path,
			   line->number, SPAN_ARG(name));
		return false;
	}
	return true;
}

void map_check(const struct plan_input *input, struct reports *reports)
{
	const struct map *map = &input->config->map;

	for (size_t i = 0; i < map->count; i++) {
		const struct map_line *line = &map->lines[i];
		struct target device = line->device;

		target_resolve(
			input->machine, input->process, &device,
			sentence("%.240s:%u", map->path, line->number).text,
			reports);
		map_line_check_nics(map, line, input->machine, reports);
	}
}
