/* SPDX-License-Identifier: BSD-2-Clause */
/* Splitting a map into lines, cells and words. */
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "base/encoding.h"
#include "config/map.h"

#define CELL_SEPARATORS ",;\t|"

bool map_next_field(struct span *rest, struct span *field)
{
	/* A colon separates too, unless it is inside an address or a name. */
	while (span_next(rest, CELL_SEPARATORS " \f\v=[]\"'", field)) {
		while (field->len && field->text[field->len - 1] == ':')
			field->len--;
		if (field->len)
			return true;
	}
	return false;
}

bool map_parse_device(struct span word, struct target *device)
{
	if (target_parse(word, device))
		return device->kind != TARGET_CPU &&
		       device->kind != TARGET_GPU_RANK;

	span_skip(&word, "gpu");
	device->kind = TARGET_GPU_NUMBER;
	word = span_trim(word);

	/* A sheet may write a whole number as 3.0. */
	return span_to_int(span_take_until(&word, "."), &device->number) &&
	       (!word.len || span_is(word, ".0"));
}

/* Quotes keep separators and "#" in the cell.  A comment ends the line. */
static struct span take_cell(struct span *line)
{
	struct span cell = {line->text, 0};

	for (bool quoted = false; cell.len < line->len; cell.len++) {
		char c = cell.text[cell.len];

		quoted ^= c == '"';
		if (!quoted && strchr(CELL_SEPARATORS "#", c))
			break;
	}
	span_advance(line, cell.len);
	if (line->len)
		span_advance(line, *line->text == '#' ? line->len : 1);
	return cell;
}

/* "gpu: 0" and "GPU 0" are two fields, but one word. */
static bool next_word(struct span *cell, struct span *word)
{
	struct span rest, second, both;
	struct target device;

	if (!map_next_field(cell, word))
		return false;

	rest = *cell;
	if ((span_is(*word, "gpu") || span_is(*word, "pci")) &&
	    map_next_field(&rest, &second)) {
		both = (struct span){
			word->text,
			(size_t) (second.text + second.len - word->text)};
		if (map_parse_device(both, &device)) {
			*word = both;
			*cell = rest;
		}
	}
	return true;
}

/* The column of a header's cell such as "GPU" or "GPU index"; else as before.
 */
static size_t find_gpu_column(struct span line, size_t before)
{
	size_t found = before, column;

	for (column = 0; line.len; column++) {
		struct span cell = take_cell(&line), word;
		struct target device;

		if (!next_word(&cell, &word))
			continue;
		if (map_parse_device(word, &device))
			return before;
		if (span_is(word, "gpu") && found == before)
			found = column;
	}
	return column > 1 ? found : before;
}

static int parse_line(struct map *map, struct span text, unsigned int number,
		      size_t gpu_column)
{
	struct map_line *line;
	size_t first = map->word_count;

	for (size_t column = 0; text.len; column++) {
		struct span cell = take_cell(&text), next;

		for (bool starts = true; next_word(&cell, &next);
		     starts = false) {
			struct map_word *word =
				ARRAY_PUSH(map->words, map->word_count);
			struct target device;

			if (!word)
				return -FI_ENOMEM;
			*word = (struct map_word){next, starts,
						  column == gpu_column};
			if (map_parse_device(next, &device))
				map->needs |= target_needs(&device);
		}
	}
	if (map->word_count == first)
		return 0;

	line = ARRAY_PUSH(map->lines, map->count);
	if (!line)
		return -FI_ENOMEM;
	*line = (struct map_line){number, first, map->word_count - first};
	return 0;
}

int map_parse(struct map *map, struct file_text *text)
{
	static const char *const separators[] = {"-->", "->", "=>", "\u2192"};
	int ret = text_clean(text);
	struct span rest = {text->data, text->len};
	size_t gpu_column = SIZE_MAX;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(separators); i++)
		text_blank(text, separators[i]);

	for (unsigned int number = 1; !ret && rest.len; number++) {
		struct span line = span_take_line(&rest);

		gpu_column = find_gpu_column(line, gpu_column);
		ret = parse_line(map, line, number, gpu_column);
	}
	return ret;
}

void map_free(struct map *map)
{
	free(map->lines);
	free(map->words);
	*map = (struct map){0};
}
