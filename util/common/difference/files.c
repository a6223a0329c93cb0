/* SPDX-License-Identifier: BSD-2-Clause */
#include <fnmatch.h>
#include <fts.h>

#include "common/commands.h"
#include "common/difference/difference.h"

static void cut_extension(char *name, const char *extension)
{
	char *dot = strrchr(name, '.');

	if (dot && dot > name && span_is(span_of(dot), extension))
		*dot = '\0';
}

static void add_file(struct node_files *files, const FTSENT *entry)
{
	struct node_file *file =
		need_memory(ARRAY_PUSH(files->items, files->count));
	const char *path = entry->fts_path;

	file->path = need_memory(strdup(path));
	file->in_folder = entry->fts_level > 0;

	/* Any other dot may be part of a host's name. */
	file->name =
		need_memory(strdup(*basename(path) ? basename(path) : path));
	cut_extension(file->name, ".gz");
	cut_extension(file->name, ".json");
	json_count(files->hosts, file->name);
}

/* What cannot be listed or found is added as a file, and so gets named. */
static void list_files(struct node_files *files, char *const *paths)
{
	FTS *tree = fts_open(paths, FTS_LOGICAL, NULL);
	json_t *seen = json_object();

	if (!tree)
		err(EXIT_USAGE, "cannot list the captures");
	for (FTSENT *entry; (entry = fts_read(tree));) {
		int type = entry->fts_info;

		if (entry->fts_level &&
		    (*entry->fts_name == '.' || type == FTS_DEFAULT))
			fts_set(tree, entry, FTS_SKIP);
		else if (type != FTS_D && type != FTS_DP && type != FTS_DC &&
			 json_count(seen, entry->fts_path) == 1)
			add_file(files, entry);
	}
	fts_close(tree);
	json_decref(seen);
}

static int by_name(const void *left, const void *right)
{
	const struct node_file *a = left, *b = right;
	int order = strverscmp(a->name, b->name);

	return order ? order : strverscmp(a->path, b->path);
}

static void free_file(struct node_file *file)
{
	free(file->path);
	free(file->name);
	profile_free(&file->profile);
}

/*
 * A node that failed to answer leaves an empty file or an error's text, so a
 * file is passed over only if it is plainly something else.
 */
static bool is_no_nodes(const struct node_file *file, enum capture_guess guess)
{
	const char *name = basename(file->path);

	return file->in_folder && guess != GUESS_CAPTURE &&
	       !strpbrk(name, "0123456789") &&
	       (guess == GUESS_OTHER_JSON ||
		!fnmatch("README*", name, FNM_CASEFOLD) ||
		!fnmatch("*.md", name, 0) || !fnmatch("*.txt", name, 0));
}

static bool read_file(struct node_files *files, struct node_file *file,
		      const struct overrides *overrides)
{
	struct machine machine = {0};
	struct process process = {0};
	struct capture_error error;
	int ret = need_resources(
		capture_load(file->path, &machine, &process, &error));

	/* Files of one name go by their paths. */
	if (json_integer_value(json_object_get(files->hosts, file->name)) > 1) {
		free(file->name);
		file->name = need_memory(strdup(file->path));
	}
	if (ret) {
		json_append(is_no_nodes(file, error.guess) ? files->skipped :
							     files->unreadable,
			    json_pack("{s:o, s:o, s:o}", "node",
				      json_of_name(file->name), "file",
				      json_of_name(file->path), "problem",
				      json_of_name(error.text)));
	} else {
		overrides_apply(overrides, &machine);
		profile_make(&file->profile, &machine);
	}
	free(process.gpus);
	machine_free(&machine);
	return !ret;
}

struct node_files node_files_read(char *const *paths,
				  const struct overrides *overrides)
{
	struct node_files files = {.unreadable = json_array(),
				   .skipped = json_array(),
				   .hosts = json_object()};
	size_t kept = 0;

	list_files(&files, paths);
	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), by_name);
	for (size_t i = 0; i < files.count; i++) {
		if (read_file(&files, &files.items[i], overrides))
			files.items[kept++] = files.items[i];
		else
			free_file(&files.items[i]);
	}
	files.count = kept;
	return files;
}

void node_files_free(struct node_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free_file(&files->items[i]);
	free(files->items);
	json_decref(files->unreadable);
	json_decref(files->skipped);
	json_decref(files->hosts);
}

void node_files_complain(const struct node_files *files)
{
	const json_t *file;
	size_t i;

	json_array_foreach(files->unreadable, i, file)
		warnx("cannot read capture %s: %s",
		      printable(json_text(file, "file")).text,
		      printable(json_text(file, "problem")).text);
}
