/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The stock provider may be in a file that libfabric loads after ours, as Intel
 * MPI's is.  We must register first, so we look into those files beforehand.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/span.h"
#include "params.h"
#include "stock.h"

struct preview {
	const char *name;
	struct stock stock;
	bool found, ambiguous;
};

static int is_others_provider(const struct dirent *entry)
{
	return scan_is_others_file(entry->d_name);
}

static void preview_file(struct preview *preview, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	struct scan scan;

	if (!library)
		return;
	scan = scan_file_for_provider(preview->name, path);
	preview->ambiguous |= scan.ambiguous;
	if (scan.provider &&
	    (!preview->found ||
	     scan.provider->version >= preview->stock.version)) {
		preview->stock =
			(struct stock){.version = scan.provider->version,
				       .fi_version = scan.provider->fi_version};
		preview->found = true;
	}

	/* If it then fails to start, it must be gone when we scan again. */
	dlclose(library);
}

/* libfabric loads a directory from its last name to its first. */
static void preview_directory(struct preview *preview, struct span directory,
			      const char *before)
{
	struct dirent **entries;
	char path[PATH_MAX];
	int count;

	span_copy(directory, path, sizeof(path));
	count = scandir(path, &entries, is_others_provider, alphasort);
	for (int i = 0; i < count; i++) {
		if ((!before || strcoll(entries[i]->d_name, before) < 0) &&
		    snprintf(path, sizeof(path), "%.*s/%s", (int) directory.len,
			     directory.text,
			     entries[i]->d_name) < (int) sizeof(path))
			preview_file(preview, path);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static bool is_path(struct span text, struct span path)
{
	return text.len == path.len && !memcmp(text.text, path.text, path.len);
}

static void preview_later_files(struct preview *preview, struct span path,
				const char *own_file)
{
	const char *slash = strrchr(own_file, '/');
	struct span own = {own_file, slash ? (size_t) (slash - own_file) : 0};
	struct span directory;
	bool later = false;

	if (!slash)
		return;
	preview_directory(preview, own, slash + 1);
	while (!param_path_is_one_directory() &&
	       span_next(&path, ":", &directory)) {
		if (is_path(directory, own))
			later = true;
		else if (later)
			preview_directory(preview, directory, NULL);
	}
}

enum preference {
	PREFERS_NEITHER,
	PREFERS_OURS,
	PREFERS_STOCK,
};

/* A file that the path marks with "+" wins, whatever its version. */
static enum preference find_preference(const char *name, struct span path,
				       const char *own_file)
{
	struct preview marked = {.name = name};
	char file[PATH_MAX];
	struct span entry;

	while (span_next(&path, ":", &entry)) {
		if (!span_skip(&entry, "+"))
			continue;
		if (is_path(entry, span_of(own_file)))
			return PREFERS_OURS;
		span_copy(entry, file, sizeof(file));
		if (scan_is_others_file(file))
			preview_file(&marked, file);
	}
	return marked.found ? PREFERS_STOCK : PREFERS_NEITHER;
}

struct stock stock_find(const char *name, const char *own_file)
{
	struct span path = span_of(param_provider_path());
	bool first_wins = span_skip(&path, "@");
	struct preview preview = {.name = name};
	enum preference preference;
	struct scan now;

	if (FI_VERSION_LT(fi_version(), FI_VERSION(1, 17)))
		return (struct stock){
			.obstacle = {"this libfabric is older than 1.17",
				     "upgrade it"}};

	/* Of two providers of one name and version, the first stays visible. */
	now = scan_for_provider(name);
	preview.found = now.provider;
	if (now.provider)
		preview.stock = (struct stock){
			.version = now.provider->version + now.loadable,
			.fi_version = now.provider->fi_version,
			.provider = now.provider};
	preference = find_preference(name, path, own_file);
	if (preference == PREFERS_NEITHER)
		preview_later_files(&preview, path, own_file);
	dlerror();

	if (preference == PREFERS_STOCK ||
	    (preference == PREFERS_NEITHER && first_wins && now.loadable))
		return (struct stock){
			.obstacle = {
				"FI_PROVIDER_PATH prefers the stock provider's "
				"file",
				"mark the plugin's file alone with a \"+\""}};

	if (now.ambiguous || preview.ambiguous)
		return (struct stock){
			.obstacle = {"more than one object looks like the "
				     "stock provider",
				     "please report this libfabric"}};
	if (!preview.found) {
		snprintf(preview.stock.obstacle.cause,
			 sizeof(preview.stock.obstacle.cause),
			 "this libfabric has no %s provider", name);
		preview.stock.obstacle.remedy =
			"if that is a file, as with Intel MPI, set "
			"FI_PROVIDER_PATH=ITS_DIRECTORY:+THE_PLUGINS_FILE";
	}
	return preview.stock;
}

bool stock_has_registered(const char *name)
{
	struct fi_info *all;
	int count = 0;

	if (fi_getinfo(fi_version(), NULL, NULL, FI_PROV_ATTR_ONLY, NULL, &all))
		return true;
	for (const struct fi_info *entry = all; entry; entry = entry->next)
		count += span_is(span_of(entry->fabric_attr->prov_name), name);
	fi_freeinfo(all);
	return count > 1;
}
