/* SPDX-License-Identifier: BSD-2-Clause */
/* compare's report for people. */
#include "common/table.h"
#include "compare/fleet.h"

/* Longer names get a line of their own. */
#define MAX_NAME_COLUMN 16

/* A fault of the whole node must not fill the screen. */
#define MAX_LIKE_LINES 4

static size_t size_at(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_array_size(value) + (size_t) json_integer_value(value);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static size_t count_like(const json_t *differences, size_t end, const char *id)
{
	size_t count = 0;

	for (size_t i = 0; i < end; i++)
		count += !strcmp(
			json_text(json_array_get(differences, i), "id"), id);
	return count;
}

static void print_group(const json_t *group, size_t column)
{
	const json_t *differences = json_object_get(group, "differences");
	size_t count = json_array_size(differences);
	const char *names = json_text(group, "hostlist");

	if (strlen(names) > column) {
		print_wrapped(stdout, 0, "%s", names);
		names = "";
	}
	for (size_t i = 0; i < count; i++) {
		const json_t *each = json_array_get(differences, i);
		const char *id = json_text(each, "id");
		size_t like = count_like(differences, count, id);

		if (like > MAX_LIKE_LINES && count_like(differences, i, id))
			continue;
		print_wrapped(
			stdout, column + 4, "%-*s  %s; %s%s", (int) column,
			i ? "" : names,
			printable(json_text(each, "problem")).text,
			printable(json_text(each, "cost")).text,
			like > MAX_LIKE_LINES ?
				sentence(" (and %zu more like it, which --json "
					 "lists)",
					 like - 1)
					.text :
				"");
	}
}

/* Returns how many nodes the kind has. */
static size_t print_kind(const json_t *kind, const char *lead)
{
	const json_t *groups = json_object_get(kind, "groups"), *group;
	const json_t *usual = json_array_get(groups, 0);
	size_t alike = size_at(usual, "nodes"), count = 0, column = 0, i;

	json_array_foreach(groups, i, group) {
		size_t len = strlen(json_text(group, "hostlist"));

		count += size_at(group, "nodes");
		if (i && len > column && len <= MAX_NAME_COLUMN)
			column = len;
	}
	print_wrapped(stdout, 2, "%s%zu node%s with %s", lead, count,
		      plural(count), json_text(kind, "description"));
	if (alike == 1 && count == 1)
		print_wrapped(stdout, 2,
			      "%s has no like node to be compared with",
			      json_text(usual, "hostlist"));
	else if (alike)
		print_wrapped(stdout, 2, "%zu %s: %s", alike,
			      size_at(json_array_get(groups, 1), "nodes") >=
					      alike ?
				      "taken as usual, with no majority" :
				      "alike",
			      json_text(usual, "hostlist"));
	if (alike && alike < count)
		putchar('\n');
	for (i = 1; i < json_array_size(groups); i++)
		print_group(json_array_get(groups, i), column);
	return count;
}

static void add_rail_cell(struct libscols_line *line, const json_t *rail)
{
	size_t known = size_at(rail, "known"), most = size_at(rail, "nodes");

	if (!known)
		table_add_cell(line, "-");
	else if (known > 1 && most == 1)
		table_add_cell(line, "one for each node");
	else if (2 * most <= known)
		table_add_cell(line, "%zu different",
			       size_at(rail, "different"));
	else
		table_add_cell(line, "%s (%zu)", json_text(rail, "commonest"),
			       most);
}

static void print_rails(const json_t *rails)
{
	struct libscols_table *table = table_new();
	const json_t *rail;
	size_t i;

	table_add_columns(table, "RAIL NIC");
	table_add_column(table, "IP SUBNET (NODES)", 0);
	table_add_column(table, "IB PREFIX (NODES)", 0);
	json_array_foreach(rails, i, rail) {
		struct libscols_line *line = table_add_line(table);

		table_add_cell(line, "%s", json_text(rail, "name"));
		table_add_cell(line, "%s",
			       printable(json_text(rail, "nic")).text);
		add_rail_cell(line, json_object_get(rail, "ip_subnet"));
		add_rail_cell(line, json_object_get(rail, "ib_prefix"));
	}
	putchar('\n');
	table_print(table);
	print_wrapped(stdout, 0,
		      "Rails are told by subnets alone.  That shows neither "
		      "the cables, nor rails where each link is its own subnet "
		      "or all share one.");
}

/* The items are names, or files. */
static void print_names(const char *lead, const json_t *items)
{
	json_t *names = json_array(), *item;
	char *folded;
	size_t i;

	json_array_foreach(items, i, item)
		json_array_append(names, json_is_string(item) ?
						 item :
						 json_object_get(item, "node"));
	folded = hostlist_fold(names, json_array_size(names));
	if (*folded)
		print_wrapped(stdout, 2, "%s: %s", lead, folded);
	free(folded);
	json_decref(names);
}

void print_report(const json_t *report)
{
	size_t odd = size_at(report, "odd"), count = 0, i;
	size_t unreadable = size_at(report, "unreadable"),
	       missing = size_at(report, "missing"),
	       skipped = size_at(report, "skipped");
	const json_t *each;

	json_array_foreach(json_object_get(report, "kinds"), i, each) {
		count += print_kind(each, i ? "Another kind: " : "");
		if (size_at(each, "rails"))
			print_rails(json_object_get(each, "rails"));
		putchar('\n');
	}
	json_array_foreach(json_object_get(report, "unreadable"), i, each)
		print_wrapped(stdout, 2, "cannot read %s: %s",
			      printable(json_text(each, "file")).text,
			      printable(json_text(each, "problem")).text);
	print_names("no capture from", json_object_get(report, "missing"));
	print_names("skipped (not a capture)",
		    json_object_get(report, "skipped"));

	printf("%s odd node%s among %zu",
	       odd ? sentence("%zu", odd).text : "no", odd > 1 ? "s" : "",
	       count);
	if (unreadable)
		printf(", %zu unreadable", unreadable);
	if (missing)
		printf(", %zu missing", missing);
	if (skipped)
		printf("; %zu file%s skipped", skipped, plural(skipped));
	putchar('\n');
}
