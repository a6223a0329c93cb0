/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "common/capture/capture.h"
#include "common/difference/files.h"
#include "common/fatal.h"
#include "common/text.h"
#include "policy/plan.h"

static void cut_extension(char *name, const char *extension)
{
	char *dot = strrchr(name, '.');

	if (dot && dot > name && span_is(span_of(dot), extension))
		*dot = '\0';
}

static void add_file(struct node_files *files, const char *path, bool in_folder)
{
	struct node_file *file =
		need_memory(ARRAY_PUSH(files->items, files->count));

	file->path = need_memory(strdup(path));
	file->in_folder = in_folder;

	/* Any other dot may be part of a host's name. */
	file->name =
		need_memory(strdup(*basename(path) ? basename(path) : path));
	cut_extension(file->name, ".gz");
	cut_extension(file->name, ".json");
	json_entry(files->hosts, file->name, json_true());
}

/* A folder that cannot be listed is added as a file, and so gets named. */
static void add_path(struct node_files *files, const char *path, bool in_folder)
{
	DIR *dir = strcmp(path, "-") != 0 ? opendir(path) : NULL;

	if (!dir) {
		add_file(files, path, in_folder);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(dir));) {
		struct stat status;
		char *inner;

		if (entry->d_name[0] == '.')
			continue;
		if (asprintf(&inner, "%s%s%s", path,
			     path[strlen(path) - 1] == '/' ? "" : "/",
			     entry->d_name) < 0)
			need_memory(NULL);

		/* No link is followed into a folder, since it may be a loop. */
		if (!lstat(inner, &status) && S_ISDIR(status.st_mode))
			add_path(files, inner, true);
		else if (stat(inner, &status) || S_ISREG(status.st_mode) ||
			 S_ISDIR(status.st_mode))
			add_file(files, inner, true);
		free(inner);
	}
	closedir(dir);
}

static int by_name(const void *left, const void *right)
{
	const struct node_file *a = left, *b = right;
	int order = strverscmp(a->name, b->name);

	if (!order)
		order = strverscmp(a->path, b->path);
	return order ? order : COMPARE(a->in_folder, b->in_folder);
}

static void free_file(struct node_file *file)
{
	free(file->path);
	free(file->name);
	profile_free(&file->profile);
}

/* Files of one name go by their paths, and a repeated path is freed. */
static void tell_apart(struct node_files *files)
{
	struct node_file *items = files->items;
	bool was_namesake = false;
	size_t kept = 0;

	for (size_t i = 0; i < files->count; i++) {
		if (kept && !strcmp(items[kept - 1].path, items[i].path))
			free_file(&items[i]);
		else
			items[kept++] = items[i];
	}
	files->count = kept;
	for (size_t i = 0; i < kept; i++) {
		bool is_namesake = i + 1 < kept &&
				   !strcmp(items[i].name, items[i + 1].name);

		if (is_namesake || was_namesake) {
			free(items[i].name);
			items[i].name = need_memory(strdup(items[i].path));
		}
		was_namesake = is_namesake;
	}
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

struct node_files node_files_read(const char *const *paths,
				  const struct overrides *overrides)
{
	struct node_files files = {.unreadable = json_array(),
				   .skipped = json_array(),
				   .hosts = json_object()};
	size_t kept = 0;

	for (; *paths; paths++)
		add_path(&files, *paths, false);
	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), by_name);
	tell_apart(&files);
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
