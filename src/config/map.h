/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual policy's map: a device and its NICs on each line. */
#ifndef NICAFF_CONFIG_MAP_H
#define NICAFF_CONFIG_MAP_H

#include "base/file.h"
#include "config/target.h"

#define NIC_NAME_REMEDY "use a name that fi_affinity or ibv_devices shows"

/* A file that is no map at all must not flood the job's output. */
#define MAP_MAX_REPORTS 20

struct map_word {
	struct span text;
	bool starts_cell;  /* as a spreadsheet would see the line */
	bool is_under_gpu; /* the heading of its column */
};

struct map_line {
	unsigned int number;
	size_t first, count; /* of the map's words */
};

/* It borrows its path and its text. */
struct map {
	const char *path;	/* NULL if there is no map */
	struct map_line *lines; /* those that have a word */
	size_t count;
	struct map_word *words;
	size_t word_count;
	unsigned int needs; /* the parts that it takes to find the devices */
};

/*
 * It changes the text.  Returns 0, -FI_ENOMEM, or -FI_EINVAL if that is not
 * text.  The caller frees the map even on failure.
 */
int map_parse(struct map *map, struct file_text *text);
void map_free(struct map *map);

/* Takes the next word; false when none is left. */
bool map_next_field(struct span *rest, struct span *field);

/* Also reads a GPU's number as in "3", "GPU3" and "GPU 3". */
bool map_parse_device(struct span word, struct target *device);

enum map_row_kind {
	MAP_ROW_ENTRY,
	MAP_ROW_TITLE, /* it has neither a device nor a NIC */
	MAP_ROW_NO_DEVICE,
	MAP_ROW_SEVERAL_GPUS,
};

/* A line as it reads on one machine, which tells its GPUs from its NICs. */
struct map_row {
	enum map_row_kind kind;
	unsigned int number;
	struct span first; /* word */
	struct target device;
	struct span *nics; /* their names, known or not, best first */
	size_t nic_count;
};

/* nics is the row's to fill, with room for each of the line's words. */
struct map_row map_read_row(const struct map *map, const struct map_line *line,
			    const struct machine *machine, struct span *nics);

/* A map's entries, resolved for this process, and sorted by device. */
struct map_rows {
	struct map_row *items;
	size_t count;
	struct span *names;	/* of all their NICs */
	bool has_absent_number; /* of a GPU that this process does not see */
};

/* Reports the lines that are skipped.  Returns 0 or -FI_ENOMEM. */
int map_rows_read(struct map_rows *rows, const struct map *map,
		  const struct machine *machine, const struct process *process,
		  struct reports *reports);
void map_rows_free(struct map_rows *rows);

/* Whether the machine has all the row's NICs; reports the first it lacks. */
bool map_row_check_nics(const struct map *map, const struct machine *machine,
			const struct map_row *row, struct reports *reports);

#endif
