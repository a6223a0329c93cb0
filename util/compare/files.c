/* SPDX-License-Identifier: BSD-2-Clause */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "common/capture/capture.h"
#include "compare/files.h"
#include "common/fatal.h"
#include "policy/plan.h"

#define EXTENSION ".json"

static const char *base_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

static bool has_extension(const char *name)
{
	size_t len = strlen(name);

	return len > strlen(EXTENSION) &&
	       span_is(span_of(name + len - strlen(EXTENSION)), EXTENSION);
}

/* Any other dot may be part of a host's name. */
static char *without_extension(const char *name)
{
	return need_memory(strndup(
		name,
		strlen(name) - (has_extension(name) ? strlen(EXTENSION) : 0)));
}

/* It takes the path over. */
static void add_file(struct node_files *files, char *path, bool in_folder)
{
	struct node_file *file =
		need_memory(ARRAY_PUSH(files->items, files->count));

	file->path = need_memory(path);
	file->name = without_extension(base_of(path));
	file->in_folder = in_folder;
}

/* Returns false if the path is no folder that can be listed. */
static bool add_folder(struct node_files *files, const char *folder)
{
	DIR *dir = strcmp(folder, "-") != 0 ? opendir(folder) : NULL;
	const struct dirent *entry;

	if (!dir)
		return false;
	while ((entry = readdir(dir))) {
		struct stat status;
		char *path;

		/* A dangling link stays, to be named as unreadable. */
		if (entry->d_name[0] == '.' ||
		    (!fstatat(dirfd(dir), entry->d_name, &status, 0) &&
		     !S_ISREG(status.st_mode)))
			continue;
		if (asprintf(&path, "%s%s%s", folder,
			     folder[strlen(folder) - 1] == '/' ? "" : "/",
			     entry->d_name) < 0)
			path = NULL;
		add_file(files, need_memory(path), true);
	}
	closedir(dir);
	return true;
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
	free(file->problem);
	profile_free(&file->profile);
}

static void drop_repeats(struct node_files *files)
{
	size_t kept = 0;

	for (size_t i = 0; i < files->count; i++) {
		if (kept &&
		    !strcmp(files->items[kept - 1].path, files->items[i].path))
			free_file(&files->items[i]);
		else
			files->items[kept++] = files->items[i];
	}
	files->count = kept;
}

/* Files of one name in several folders go by their paths. */
static void tell_namesakes_apart(struct node_files *files)
{
	struct node_file *items = files->items;

	for (size_t first = 0, end; first < files->count; first = end) {
		for (end = first + 1;
		     end < files->count &&
		     !strcmp(items[first].name, items[end].name);)
			end++;
		for (size_t i = first; end > first + 1 && i < end; i++) {
			free(items[i].name);
			items[i].name = need_memory(strdup(items[i].path));
		}
	}
}

/* A node that failed to answer leaves an empty file, or an error's text. */
static bool is_meant_as_capture(const struct node_file *file,
				enum capture_guess guess)
{
	struct stat status;

	if (!file->in_folder || guess == GUESS_CAPTURE)
		return true;
	if (has_extension(file->path))
		return guess != GUESS_OTHER_JSON;
	return !strchr(base_of(file->path), '.') &&
	       (stat(file->path, &status) || !status.st_size);
}

static void read_file(struct node_file *file, const struct overrides *overrides)
{
	struct machine machine = {0};
	struct process process = {0};
	struct capture_error error;

	if (need_resources(
		    capture_load(file->path, &machine, &process, &error))) {
		file->state = is_meant_as_capture(file, error.guess) ?
				      FILE_UNREADABLE :
				      FILE_SKIPPED;
		file->problem = need_memory(strdup(error.text));
	} else {
		overrides_apply(overrides, &machine);
		profile_make(&file->profile, &machine);
	}
	free(process.gpus);
	machine_free(&machine);
}

void node_files_read(struct node_files *files, char *const *paths,
		     const struct overrides *overrides)
{
	*files = (struct node_files){0};
	for (; *paths; paths++)
		if (!add_folder(files, *paths))
			add_file(files, strdup(*paths), false);
	if (!files->count)
		return;
	qsort(files->items, files->count, sizeof(*files->items), by_name);
	drop_repeats(files);
	tell_namesakes_apart(files);
	for (size_t i = 0; i < files->count; i++)
		read_file(&files->items[i], overrides);
}

void node_files_free(struct node_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free_file(&files->items[i]);
	free(files->items);
}

size_t node_files_count(const struct node_files *files, enum file_state state)
{
	size_t count = 0;

	for (size_t i = 0; i < files->count; i++)
		count += files->items[i].state == state;
	return count;
}
