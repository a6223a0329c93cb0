/* SPDX-License-Identifier: BSD-2-Clause */
/* Nodes sorted into kinds, and within a kind by how they differ. */
#include "compare/fleet.h"

#include "base/array.h"
#include "common/fatal.h"
#include "common/hostlist.h"
#include "common/text.h"

/* A kind's first node stands for it, so that should be known and whole. */
static int by_fitness(const void *left, const void *right)
{
	const struct node_file *a = ((const struct member *) left)->file,
			       *b = ((const struct member *) right)->file;

	if (a->profile.knowledge != b->profile.knowledge)
		return COMPARE(b->profile.knowledge, a->profile.knowledge);
	return a->profile.count != b->profile.count ?
		       COMPARE(b->profile.count, a->profile.count) :
		       COMPARE(a, b);
}

static int by_file(const void *a, const void *b)
{
	return COMPARE(((const struct member *) a)->file,
		       ((const struct member *) b)->file);
}

static int by_kind_size(const void *left, const void *right)
{
	const struct kind *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) :
				      by_file(a->members, b->members);
}

/* The largest first. */
static struct kind *sort_into_kinds(const struct node_files *files,
				    size_t *count)
{
	const struct profile **firsts;
	struct member *nodes;
	struct kind *kinds;

	need_memory(ARRAY_NEW(firsts, files->count));
	need_memory(ARRAY_NEW(nodes, files->count));
	need_memory(ARRAY_NEW(kinds, files->count));
	for (size_t i = 0; i < files->count; i++)
		nodes[i].file = &files->items[i];
	qsort(nodes, files->count, sizeof(*nodes), by_fitness);

	for (size_t i = 0; i < files->count; i++) {
		const struct profile *node = &nodes[i].file->profile;
		size_t at = profile_find_nearest(firsts, *count, node);

		if (at == *count)
			firsts[(*count)++] = node;
		*(struct member *) need_memory(ARRAY_PUSH(
			kinds[at].members, kinds[at].count)) = nodes[i];
	}
	for (size_t i = 0; i < *count; i++)
		qsort(kinds[i].members, kinds[i].count, sizeof(*nodes),
		      by_file);
	qsort(kinds, *count, sizeof(*kinds), by_kind_size);
	free(firsts);
	free(nodes);
	return kinds;
}

struct group {
	const char **names;
	size_t count;
	const struct member *first;
};

static int by_group_size(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) :
				      COMPARE(a->first, b->first);
}

static json_t *group_json(const struct group *group, json_t *odd)
{
	json_t *differences =
		group->count ? json_incref(group->first->match.differences) :
			       json_array();
	char *folded = hostlist_fold(group->names, group->count);
	json_t *names = json_array(), *hostlist = json_of_name(folded);

	free(folded);
	for (size_t i = 0; i < group->count; i++)
		json_append(names, json_of_name(group->names[i]));
	if (json_array_size(differences) && json_array_extend(odd, names))
		need_memory(NULL);
	return json_pack("{s:o, s:o, s:o}", "nodes", names, "hostlist",
			 hostlist, "differences", differences);
}

/* The usual nodes, of which there may be none, and then the others by size. */
static json_t *groups_json(const struct kind *kind, json_t *odd)
{
	json_t *places = json_pack("{s:i}", "[]", 0), *list = json_array();
	struct group *groups;
	size_t count;

	need_memory(ARRAY_NEW(groups, kind->count + 1));
	for (size_t i = 0; i < kind->count; i++) {
		const struct member *member = &kind->members[i];
		char *key =
			need_memory(json_dumps(member->match.differences, 0));
		json_t *next =
			json_integer((json_int_t) json_object_size(places));
		struct group *group = &groups[json_integer_value(
			json_entry(places, key, next))];

		if (!group->count)
			group->first = member;
		*(const char **) need_memory(ARRAY_PUSH(
			group->names, group->count)) = member->file->name;
		free(key);
	}
	count = json_object_size(places);
	qsort(groups + 1, count - 1, sizeof(*groups), by_group_size);
	for (size_t i = 0; i < count; i++) {
		json_append(list, group_json(&groups[i], odd));
		free(groups[i].names);
	}
	json_decref(places);
	free(groups);
	return list;
}

static json_t *kind_json(struct kind *kind, const struct kind *largest,
			 json_t *odd)
{
	json_t *rails, *json;

	kind_find_usual(kind);
	for (size_t i = 0; i < kind->count; i++)
		differences_find(&kind->members[i].match);
	rails = kind_compare_rails(kind);

	if (kind->count == 1 && largest->count >= MANY_NODES)
		difference_add(&kind->members->match, "other-kind",
			       &kind->usual.node,
			       sentence("it is the only node of its kind"));
	json = json_pack("{s:s, s:o, s:o}", "description",
			 profile_text(&kind->usual).text, "groups",
			 groups_json(kind, odd), "rails", rails);

	for (size_t i = 0; i < kind->count; i++)
		match_free(&kind->members[i].match);
	free(kind->members);
	free(kind->usual.parts);
	return json;
}

void fleet_compare(json_t *report, const struct node_files *files)
{
	size_t count = 0;
	struct kind *kinds = sort_into_kinds(files, &count);

	for (size_t i = 0; i < count; i++)
		json_append(json_object_get(report, "kinds"),
			    kind_json(&kinds[i], kinds,
				      json_object_get(report, "odd")));
	free(kinds);
}
