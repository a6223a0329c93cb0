/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>
#include <jansson.h>

#include "base/array.h"
#include "compare/fleet.h"
#include "compare/usual.h"
#include "common/fatal.h"

static size_t count_differences(const struct kind *kind,
				const struct profile *node)
{
	struct differences differences = {0};
	size_t count;

	differences_find(&differences, &kind->files[0]->profile, node);
	count = differences.count;
	differences_free(&differences);
	return count;
}

/* A capture without models may fit several kinds. */
static struct kind *find_kind(const struct fleet *fleet,
			      const struct profile *node)
{
	struct kind *best = NULL;

	for (size_t i = 0; i < fleet->kind_count; i++) {
		struct kind *kind = &fleet->kinds[i];

		if (profiles_are_of_a_kind(&kind->files[0]->profile, node) &&
		    (!best || count_differences(kind, node) <
				      count_differences(best, node)))
			best = kind;
	}
	return best;
}

/* A kind's first node stands for it, so that should be known and whole. */
static int by_fitness(const void *left, const void *right)
{
	const struct node_file *a = *(const struct node_file *const *) left,
			       *b = *(const struct node_file *const *) right;

	if (a->profile.knowledge != b->profile.knowledge)
		return COMPARE(b->profile.knowledge, a->profile.knowledge);
	return a->profile.count != b->profile.count ?
		       COMPARE(b->profile.count, a->profile.count) :
		       COMPARE(a, b);
}

static int by_file(const void *a, const void *b)
{
	return COMPARE(*(const struct node_file *const *) a,
		       *(const struct node_file *const *) b);
}

static void sort_into_kinds(struct fleet *fleet, const struct node_files *files)
{
	const struct node_file **read;

	need_memory(ARRAY_NEW(read, files->count));
	for (size_t i = 0; i < files->count; i++)
		if (files->items[i].state == FILE_READ)
			read[fleet->node_count++] = &files->items[i];
	qsort(read, fleet->node_count, sizeof(*read), by_fitness);

	for (size_t i = 0; i < fleet->node_count; i++) {
		struct kind *kind = find_kind(fleet, &read[i]->profile);

		if (!kind)
			kind = need_memory(
				ARRAY_PUSH(fleet->kinds, fleet->kind_count));
		*(const struct node_file **) need_memory(
			ARRAY_PUSH(kind->files, kind->count)) = read[i];
	}
	for (size_t i = 0; i < fleet->kind_count; i++)
		qsort(fleet->kinds[i].files, fleet->kinds[i].count,
		      sizeof(*read), by_file);
	free(read);
}

static char *key_of(const struct differences *differences)
{
	char *key = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&key, &size));

	for (size_t i = 0; i < differences->count; i++)
		fprintf(out, "%s\n",
			difference_text(&differences->items[i]).text);
	fclose(out);
	return need_memory(key);
}

/* The index holds each group's place by its key.  It takes the differences. */
static void join_group(struct kind *kind, json_t *index, const char *name,
		       struct differences *differences)
{
	char *key = key_of(differences);
	const json_t *place = json_object_get(index, key);
	struct group *group;

	if (place || !differences->count) {
		group = &kind->groups[json_integer_value(place)];
		differences_free(differences);
	} else {
		if (json_object_set_new_nocheck(
			    index, key,
			    json_integer((json_int_t) kind->group_count)))
			need_memory(NULL);
		group = need_memory(
			ARRAY_PUSH(kind->groups, kind->group_count));
		group->differences = *differences;
	}
	*(const char **) need_memory(ARRAY_PUSH(group->names, group->count)) =
		name;
	free(key);
}

static int by_group_size(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) :
				      strverscmp(a->names[0], b->names[0]);
}

static void sort_into_groups(struct kind *kind)
{
	json_t *index = need_memory(json_object());
	const struct profile **nodes;

	need_memory(ARRAY_NEW(nodes, kind->count));
	for (size_t i = 0; i < kind->count; i++)
		nodes[i] = &kind->files[i]->profile;
	usual_find(&kind->usual, nodes, kind->count);
	rails_survey(&kind->rails, &kind->usual, nodes, kind->count);

	need_memory(ARRAY_PUSH(kind->groups, kind->group_count));
	for (size_t i = 0; i < kind->count; i++) {
		struct differences differences = {0};

		differences_find(&differences, &kind->usual, nodes[i]);
		rails_find_differences(&kind->rails, i, &differences);
		join_group(kind, index, kind->files[i]->name, &differences);
	}
	qsort(kind->groups + 1, kind->group_count - 1, sizeof(*kind->groups),
	      by_group_size);
	json_decref(index);
	free(nodes);
}

static int by_kind_size(const void *left, const void *right)
{
	const struct kind *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) :
				      COMPARE(a->files[0], b->files[0]);
}

void fleet_make(struct fleet *fleet, const struct node_files *files)
{
	*fleet = (struct fleet){0};
	sort_into_kinds(fleet, files);
	if (fleet->kind_count)
		qsort(fleet->kinds, fleet->kind_count, sizeof(*fleet->kinds),
		      by_kind_size);
	for (size_t i = 0; i < fleet->kind_count; i++) {
		struct kind *kind = &fleet->kinds[i];

		sort_into_groups(kind);
		fleet->odd_count += kind->count - kind->groups[0].count;
	}
}

void fleet_free(struct fleet *fleet)
{
	for (size_t i = 0; i < fleet->kind_count; i++) {
		struct kind *kind = &fleet->kinds[i];

		for (size_t j = 0; j < kind->group_count; j++) {
			free(kind->groups[j].names);
			differences_free(&kind->groups[j].differences);
		}
		free(kind->groups);
		free(kind->files);
		rails_free(&kind->rails);
		profile_free(&kind->usual);
	}
	free(fleet->kinds);
}
