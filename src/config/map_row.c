/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding the device and the NICs among a line's columns. */
#include <string.h>

#include "config/map.h"

/* How surely a word is the row's device.  A sheet may name it in several ways.
 */
enum evidence {
	NO_DEVICE,
	NICS_ADDRESS, /* first on the line: the target may be a NIC itself */
	BARE_NUMBER,  /* "3", "GPU3": so may a NUMA node or a host be written */
	HEADED_NUMBER,
	OTHER_ADDRESS,
	GPU_NUMBER,
	GPU_UUID,
	GPUS_ADDRESS,
};

struct row_reader {
	const struct machine *machine;
	const struct map_word *words, *end;
	const struct map_word *device;
	struct map_row row;
};

static bool is_nic(const struct row_reader *reader, const struct map_word *word)
{
	return machine_match_nic(reader->machine, word->text, NULL);
}

static const struct map_word *end_of_cell(const struct row_reader *reader,
					  const struct map_word *word)
{
	while (++word < reader->end && !word->starts_cell)
		;
	return word;
}

/* A NIC's name has a digit, even one that this machine lacks. */
static bool is_prose(const struct row_reader *reader,
		     const struct map_word *word)
{
	struct span text = word->text;
	struct target device;

	span_take_until(&text, "0123456789:");
	return !text.len && !is_nic(reader, word) &&
	       !map_parse_device(word->text, &device);
}

static enum evidence evidence_of(const struct row_reader *reader,
				 const struct map_word *word,
				 struct target *device)
{
	if (!map_parse_device(word->text, device))
		return NO_DEVICE;
	if (device->kind == TARGET_PCI &&
	    machine_gpu(reader->machine, device->addr))
		return GPUS_ADDRESS;
	if (is_nic(reader, word))
		return word == reader->words && device->kind == TARGET_PCI ?
			       NICS_ADDRESS :
			       NO_DEVICE;
	if (device->kind == TARGET_PCI)
		return OTHER_ADDRESS;
	if (device->kind == TARGET_GPU_UUID)
		return GPU_UUID;
	if (memchr(word->text.text, ':', word->text.len))
		return GPU_NUMBER;
	return word->is_under_gpu ? HEADED_NUMBER : BARE_NUMBER;
}

static bool are_one_device(const struct target *a, const struct target *b)
{
	return a->addr == b->addr && a->number == b->number &&
	       span_is(span_of(a->uuid), b->uuid);
}

/* A speed or an absent NIC, if it comes after the device and its NICs. */
static bool is_figure(const struct map_word *word, enum evidence evidence)
{
	struct span text = word->text;

	return evidence == OTHER_ADDRESS ||
	       (evidence == BARE_NUMBER && !span_skip(&text, "gpu"));
}

/* What follows a word of prose is a note. */
static void find_device(struct row_reader *reader)
{
	enum evidence best = NO_DEVICE;
	bool has_nic = false, in_note = false;

	for (const struct map_word *word = reader->words; word < reader->end;
	     word++) {
		struct target device;
		enum evidence evidence = evidence_of(reader, word, &device);

		in_note = (in_note && !word->starts_cell) ||
			  (word != reader->words && is_prose(reader, word));
		has_nic |= !in_note && is_nic(reader, word);

		if (in_note || (best && has_nic && is_figure(word, evidence)))
			continue;
		if (evidence > best) {
			best = evidence;
			reader->device = word;
			reader->row.device = device;
			reader->row.kind = MAP_ROW_ENTRY;
		} else if (evidence == best && best && best != OTHER_ADDRESS &&
			   !are_one_device(&device, &reader->row.device)) {
			reader->row.kind = MAP_ROW_SEVERAL_GPUS;
		}
	}

	/* Hosts and headings have numbers too, but a mistyped address has a
	 * colon. */
	if (!has_nic &&
	    (best == BARE_NUMBER || best == HEADED_NUMBER || !best)) {
		struct span first = reader->words->text;

		reader->row.kind =
			*first.text >= '0' && *first.text <= '9' &&
					memchr(first.text, ':', first.len) ?
				MAP_ROW_NO_DEVICE :
				MAP_ROW_TITLE;
	}
}

/* Before the device, a word that names no NIC here is a host or a label. */
static bool may_name_nic(const struct row_reader *reader,
			 const struct map_word *word)
{
	struct target device;
	enum evidence evidence = evidence_of(reader, word, &device);

	if (word == reader->device)
		return false;
	return is_nic(reader, word) ||
	       (word > reader->device &&
		(!evidence || evidence == OTHER_ADDRESS));
}

/*
 * A cell that begins with prose is a note, and is passed over.  One that goes
 * on with prose may be, so that word stays as an unknown NIC, for a warning.
 */
static void read_cell(struct row_reader *reader, const struct map_word *first,
		      const struct map_word *end)
{
	struct map_row *row = &reader->row;
	size_t earlier = row->nic_count;

	if (end - first > 1 && is_prose(reader, first) &&
	    (reader->device < first || reader->device >= end))
		return;

	for (const struct map_word *word = first; word < end; word++) {
		bool ends_names =
			row->nic_count > earlier && is_prose(reader, word);

		if (ends_names && earlier)
			row->nic_count = earlier;
		if (may_name_nic(reader, word))
			row->nics[row->nic_count++] = word->text;
		if (ends_names)
			return;
	}
}

struct map_row map_read_row(const struct map *map, const struct map_line *line,
			    const struct machine *machine, struct span *nics)
{
	const struct map_word *words = &map->words[line->first], *end;
	struct row_reader reader = {
		.machine = machine,
		.words = words,
		.end = words + line->count,
		.row = {.kind = MAP_ROW_NO_DEVICE,
			.number = line->number,
			.first = words->text,
			.nics = nics},
	};

	find_device(&reader);
	for (; reader.row.kind == MAP_ROW_ENTRY && words < reader.end;
	     words = end) {
		end = end_of_cell(&reader, words);
		read_cell(&reader, words, end);
	}
	return reader.row;
}
