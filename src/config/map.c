/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "base/encoding.h"
#include "config/map.h"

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

static int add_stray(struct map *map, struct map_stray stray)
{
	struct map_stray *added = ARRAY_PUSH(map->strays, map->stray_count);

	if (!added)
		return -FI_ENOMEM;
	*added = stray;
	return 0;
}

static int parse_line(struct map *map, struct span text, unsigned int number)
{
	struct span content = span_take_until(&text, "#");
	struct span first, rest = content;
	struct target device;
	struct map_line *line;

	if (!map_next_field(&rest, &first))
		return 0;
	first = whole_device(first, &rest);
	if (!parse_device(first, &device))
		return add_stray(map,
				 (struct map_stray){number, first, content});

	line = ARRAY_PUSH(map->lines, map->count);
	if (!line)
		return -FI_ENOMEM;
	*line = (struct map_line){number, device, rest};
	map->needs |= target_needs(&device);
	if (!map_next_field(&rest, &first))
		line->nics.len = 0;
	return 0;
}

int map_parse(struct map *map, struct file_text *text)
{
	static const char *const separators[] = {"-->", "->", "=>", "\u2192"};
	int ret = text_clean(text);
	struct span rest = {text->data, text->len};

	for (size_t i = 0; !ret && i < ARRAY_SIZE(separators); i++)
		text_blank(text, separators[i]);

	for (unsigned int number = 1; !ret && rest.len; number++)
		ret = parse_line(map, span_take_line(&rest), number);
	return ret;
}

void map_free(struct map *map)
{
	free(map->lines);
	free(map->strays);
	*map = (struct map){0};
}
