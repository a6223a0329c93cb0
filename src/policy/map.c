/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "base/typed.h"
#include "policy/map.h"

/* A file that is no map at all must not flood the job's output. */
#define MAX_COMPLAINTS 20

bool map_next_field(struct span *rest, struct span *field)
{
	/* A colon separates too, unless it is inside an address or a name. */
	while (span_next(rest, " \t\f\v,;=|[]\"'", field)) {
		while (field->len && field->text[field->len - 1] == ':')
			field->len--;
		if (field->len)
			return true;
	}
	return false;
}

/* The report for one more complaint, or NULL once there were enough. */
static struct report *complain(struct map *map, struct report *report)
{
	if (map->complaints++ == MAX_COMPLAINTS)
		report_line(report, REPORT_WARN_JOB,
			    "%s: more lines are bad; is this file a map?",
			    map->path);
	return map->complaints > MAX_COMPLAINTS ? NULL : report;
}

/* "gpu: 0" is two fields, but one device. */
static struct span whole_device(struct span first, struct span *rest)
{
	struct span second;

	if ((span_is(first, "gpu") || span_is(first, "pci")) &&
	    rest->text[-1] == ':' && map_next_field(rest, &second))
		first.len = (size_t) (second.text + second.len - first.text);
	return first;
}

static bool parse_device(struct span field, struct target *device)
{
	return target_parse(field, device) && device->kind != TARGET_CPU &&
	       device->kind != TARGET_GPU_RANK;
}

/* A mistyped first entry, such as "GPU 0 mlx5_0", must not pass for a title. */
static bool is_title(const struct node *node, struct span text)
{
	struct span field;
	int number;

	map_next_field(&text, &field);
	if (node_match_nic(node, field, NULL) ||
	    (field.text[0] >= '0' && field.text[0] <= '9' &&
	     memchr(field.text, ':', field.len)))
		return false;
	while (map_next_field(&text, &field))
		if (!span_to_int(field, &number))
			return !node_match_nic(node, field, NULL);
	return true;
}

static int parse_line(struct map *map, const struct node *node,
		      struct span text, unsigned int number,
		      struct report *report)
{
	struct span content = span_take_until(&text, "#");
	struct span first, rest = content;
	struct target device;
	struct map_line *line;

	if (!map_next_field(&rest, &first))
		return 0;
	first = whole_device(first, &rest);
	if (!parse_device(first, &device)) {
		if (map->count || !is_title(node, content))
			report_line(complain(map, report), REPORT_WARN_JOB,
				    "%s:%u: line skipped: \"%.*s\" is not a "
				    "device; start with a PCI address, gpu:N "
				    "or GPU-UUID",
				    map->path, number, SPAN_ARG(first));
		return 0;
	}

	line = ARRAY_PUSH(map->lines, map->count);
	if (!line)
		return -FI_ENOMEM;
	*line = (struct map_line){number, device, rest};
	map->needs |= target_needs(&device);
	if (!map_next_field(&rest, &first)) {
		line->nics.len = 0;
		report_line(complain(map, report), REPORT_WARN_JOB,
			    "%s:%u: line skipped: it names no NIC; put one "
			    "after the device",
			    map->path, number);
	}
	return 0;
}

int map_parse(struct map *map, const struct node *node, struct report *report)
{
	static const char *const separators[] = {"-->", "->", "=>", "\u2192"};
	int ret = typed_text_clean(&map->text);
	struct span rest = {map->text.data, map->text.len};

	if (ret == -FI_EINVAL)
		report_line(report, REPORT_WARN_JOB,
			    "map %s is not text; save it as plain UTF-8",
			    map->path);
	if (ret)
		return ret;
	for (size_t i = 0; i < ARRAY_SIZE(separators); i++)
		typed_text_blank(&map->text, separators[i]);

	for (unsigned int number = 1; !ret && rest.len; number++) {
		ret = parse_line(map, node, span_take_until(&rest, "\r\n"),
				 number, report);
		span_skip(&rest, "\r");
		span_skip(&rest, "\n");
	}
	return ret;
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

static bool name_same_nics(const struct node *node, struct span a,
			   struct span b)
{
	struct span left, right;

	while (map_next_field(&a, &left))
		if (!map_next_field(&b, &right) ||
		    node_match_nic(node, left, NULL) !=
			    node_match_nic(node, right, NULL))
			return false;
	return !map_next_field(&b, &right);
}

void map_resolve(struct map *map, const struct node *node,
		 struct report *report)
{
	const struct map_line *standing = map->lines;
	struct target_error error;

	/* One map serves many processes, so a device may well be missing. */
	for (size_t i = 0; i < map->count; i++)
		if (map->lines[i].device.kind != TARGET_PCI &&
		    !target_resolve(node, &map->lines[i].device, &error))
			map->lines[i].device.addr = PCI_NONE;
	if (map->count)
		qsort(map->lines, map->count, sizeof(*map->lines), by_device);

	for (size_t i = 1; i < map->count; i++) {
		const struct map_line *line = &map->lines[i];

		if (line->device.addr != standing->device.addr)
			standing = line;
		else if (line->device.addr != PCI_NONE && line->nics.len &&
			 !name_same_nics(node, standing->nics, line->nics))
			report_line(complain(map, report), REPORT_WARN_JOB,
				    "%s:%u: line skipped: %s is named twice, "
				    "and line %u stands; remove one",
				    map->path, line->number,
				    pci_text(line->device.addr).text,
				    standing->number);
	}
}

void map_free(struct map *map)
{
	free(map->text.data);
	free(map->lines);
	*map = (struct map){0};
}

const struct map_line *map_find(const struct map *map, pci_addr_t addr)
{
	for (size_t i = 0; i < map->count; i++)
		if (map->lines[i].device.addr == addr)
			return &map->lines[i];
	return NULL;
}

bool map_check_nics(const struct map *map, const struct map_line *line,
		    const struct node *node, struct report *report)
{
	struct span rest = line->nics, name;

	while (map_next_field(&rest, &name)) {
		if (node_match_nic(node, name, NULL))
			continue;
		report_line(report, REPORT_WARN,
			    "%s:%u: unknown NIC \"%.*s\"; " NIC_NAME_REMEDY,
			    map->path, line->number, SPAN_ARG(name));
		return false;
	}
	return true;
}
