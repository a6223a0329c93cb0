/* SPDX-License-Identifier: BSD-2-Clause */
/* compare's report for people. */
#include <string.h>

#include "base/array.h"
#include "common/hostlist.h"
#include "compare/report.h"
#include "common/fatal.h"
#include "common/paragraph.h"
#include "common/table.h"
#include "common/text.h"

/* Longer names get a line of their own. */
#define MAX_NAME_COLUMN 16

/* A fault of the whole node must not fill the screen. */
#define MAX_LIKE_LINES 4

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static size_t count_like(const struct differences *differences, size_t end,
			 enum difference_id id)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += differences->items[i].id == id;
	return count;
}

static void print_group(const struct group *group, const char *names,
			size_t column, size_t width)
{
	const struct differences *differences = &group->differences;
	char lead[MAX_NAME_COLUMN + sizeof("  ")];

	if (strlen(names) > column) {
		print_paragraph(width, "", 0, "%s", names);
		names = "";
	}
	for (size_t i = 0; i < differences->count; i++) {
		enum difference_id id = differences->items[i].id;
		size_t like = count_like(differences, differences->count, id);
		struct difference_text line =
			difference_text(&differences->items[i]);

		if (like > MAX_LIKE_LINES && count_like(differences, i, id))
			continue;
		if (like > MAX_LIKE_LINES)
			text_append(
				line.text, sizeof(line.text),
				" (and %zu more like it, which --json lists)",
				like - 1);
		snprintf(lead, sizeof(lead), "%-*s  ", (int) column,
			 i ? "" : names);
		print_paragraph(width, lead, column + 4, "%s",
				printable(line.text).text);
	}
}

static void print_groups(const struct kind *kind, size_t width)
{
	const struct group *usual = kind->groups;
	size_t column = 0;
	char **names;

	need_memory(ARRAY_NEW(names, kind->group_count));
	for (size_t i = 0; i < kind->group_count; i++) {
		size_t len;

		names[i] = hostlist_fold(kind->groups[i].names,
					 kind->groups[i].count);
		len = strlen(names[i]);
		if (i && len > column && len <= MAX_NAME_COLUMN)
			column = len;
	}

	if (kind->count == 1)
		print_paragraph(width, "", 2,
				"%s has no like node to be compared with",
				names[0]);
	else if (usual->count)
		print_paragraph(width, "", 2, "%zu %s: %s", usual->count,
				kind->group_count > 1 &&
						usual[1].count >= usual->count ?
					"taken as usual, with no majority" :
					"alike",
				names[0]);
	if (kind->group_count > 1)
		putchar('\n');
	for (size_t i = 1; i < kind->group_count; i++)
		print_group(&kind->groups[i], names[i], column, width);

	for (size_t i = 0; i < kind->group_count; i++)
		free(names[i]);
	free(names);
}

static bool has_rails(const struct node_rails *rails, enum rail_sign sign)
{
	bool any = false;

	for (size_t place = 0; place < rails->place_count; place++)
		any |= rails->views[sign].rails[place].known > 0;
	return any;
}

static void add_rail_cell(struct libscols_line *line, const struct rail *rail,
			  enum rail_sign sign)
{
	if (!rail->known)
		table_add_cell(line, "-");
	else if (rail->known > 1 && rail->on_commonest == 1)
		table_add_cell(line, "one for each node");
	else if (2 * rail->on_commonest <= rail->known)
		table_add_cell(line, "%zu different", rail->subnet_count);
	else
		table_add_cell(line, "%s (%zu)",
			       rail_text(rail->commonest, sign).text,
			       rail->on_commonest);
}

/* Returns whether any capture had subnets. */
static bool print_rails(const struct node_rails *rails)
{
	static const char *const headings[RAIL_SIGN_COUNT] = {
		[BY_IP_SUBNET] = "IP SUBNET (NODES)",
		[BY_IB_PREFIX] = "IB PREFIX (NODES)"};
	bool shown[RAIL_SIGN_COUNT] = {has_rails(rails, BY_IP_SUBNET),
				       has_rails(rails, BY_IB_PREFIX)};
	struct libscols_table *table;

	if (!shown[BY_IP_SUBNET] && !shown[BY_IB_PREFIX])
		return false;
	table = table_new();
	table_add_column(table, "RAIL", 0);
	table_add_column(table, "NIC", 0);
	for (enum rail_sign sign = 0; sign < RAIL_SIGN_COUNT; sign++)
		if (shown[sign])
			table_add_column(table, headings[sign], 0);

	for (size_t place = 0; place < rails->place_count; place++) {
		const struct profile_part
			*nic = &rails->usual->parts[rails->places[place]],
			*gpu = partner_of(rails->usual, nic);
		struct libscols_line *line = table_add_line(table);

		table_add_cell(line, "%s", gpu ? gpu->name : "CPUs");
		table_add_cell(line, "%s", printable(nic->name).text);
		for (enum rail_sign sign = 0; sign < RAIL_SIGN_COUNT; sign++)
			if (shown[sign])
				add_rail_cell(line,
					      &rails->views[sign].rails[place],
					      sign);
	}
	putchar('\n');
	table_print(table);
	return true;
}

static void print_other_files(const struct node_files *files, size_t width)
{
	const char **skipped;
	size_t count = 0;

	need_memory(ARRAY_NEW(skipped, files->count));
	for (size_t i = 0; i < files->count; i++) {
		const struct node_file *file = &files->items[i];

		if (file->state == FILE_SKIPPED)
			skipped[count++] = strrchr(file->path, '/') + 1;
		else if (file->state == FILE_UNREADABLE)
			print_paragraph(width, "", 2, "cannot read %s: %s",
					printable(file->path).text,
					printable(file->problem).text);
	}
	if (count) {
		char *names = hostlist_fold(skipped, count);

		print_paragraph(width, "", 2, "skipped (not a capture): %s",
				names);
		free(names);
	}
	free(skipped);
}

void report_fleet(const struct fleet *fleet, const struct node_files *files)
{
	size_t width = table_screen_width(),
	       unreadable = node_files_count(files, FILE_UNREADABLE),
	       skipped = node_files_count(files, FILE_SKIPPED);
	bool showed_rails = false;

	for (size_t i = 0; i < fleet->kind_count; i++) {
		const struct kind *kind = &fleet->kinds[i];

		print_paragraph(width, i ? "Another kind: " : "", 2,
				"%zu node%s with %s", kind->count,
				plural(kind->count),
				profile_text(&kind->usual).text);
		print_groups(kind, width);
		showed_rails |= print_rails(&kind->rails);
		putchar('\n');
	}
	if (showed_rails)
		print_paragraph(width, "", 0,
				"Rails are told by subnets alone.  That shows "
				"neither the cables, nor rails where each link "
				"is its own subnet or all share one.");
	print_other_files(files, width);

	if (fleet->odd_count)
		printf("%zu odd node%s", fleet->odd_count,
		       plural(fleet->odd_count));
	else
		printf("no odd node");
	printf(" among %zu", fleet->node_count);
	if (unreadable)
		printf(", and %zu unreadable", unreadable);
	if (skipped)
		printf("; %zu file%s skipped", skipped, plural(skipped));
	putchar('\n');
}
