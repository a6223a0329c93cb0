/* SPDX-License-Identifier: BSD-2-Clause */
/* Nodes sorted into kinds, and within a kind by how they differ. */
#include "compare/fleet.h"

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
		APPEND(kinds[at].members, kinds[at].count) = nodes[i];
	}
	for (size_t i = 0; i < *count; i++)
		qsort(kinds[i].members, kinds[i].count, sizeof(*nodes),
		      by_file);
	qsort(kinds, *count, sizeof(*kinds), by_kind_size);
	free(firsts);
	free(nodes);
	return kinds;
}

static int by_group_size(const void *left, const void *right)
{
	const json_t *a = json_object_get(*(json_t *const *) left, "nodes");
	const json_t *b = json_object_get(*(json_t *const *) right, "nodes");
	int order = COMPARE(json_array_size(b), json_array_size(a));

	return order ? order :
		       strverscmp(json_string_value(json_array_get(a, 0)),
				  json_string_value(json_array_get(b, 0)));
}

/* Returns the names of the nodes that have those differences. */
static json_t *find_group(json_t *groups, json_t *differences)
{
	char *key = json_dumps(differences, 0);
	json_t *group =
		json_entry(groups, key,
			   json_pack("{s:[], s:n, s:O}", "nodes", "hostlist",
				     "differences", differences));

	free(key);
	return json_object_get(group, "nodes");
}

/* The usual nodes, of which there may be none, and then the others by size. */
static json_t *groups_json(const struct kind *kind, json_t *odd)
{
	json_t *groups = json_object(), *list = json_array(),
	       *none = json_array();
	json_t **sorted, *group;
	size_t count = 0;
	const char *key;

	find_group(groups, none);
	for (size_t i = 0; i < kind->count; i++)
		json_append(
			find_group(groups, kind->members[i].match.differences),
			json_of_name(kind->members[i].file->name));
	need_memory(ARRAY_NEW(sorted, json_object_size(groups)));
	json_object_foreach(groups, key, group)
		sorted[count++] = group;
	qsort(sorted + 1, count - 1, sizeof(*sorted), by_group_size);

	for (size_t i = 0; i < count; i++) {
		json_t *names = json_object_get(sorted[i], "nodes");
		char *folded = hostlist_fold(names, json_array_size(names));

		json_object_set_new(sorted[i], "hostlist",
				    json_of_name(folded));
		json_array_append(list, sorted[i]);
		if (i)
			json_array_extend(odd, names);
		free(folded);
	}
	json_decref(groups);
	json_decref(none);
	free(sorted);
	return list;
}

static bool is_kept_from_its_nics(const struct profile *node)
{
	for (size_t i = 0; i < node->count; i++)
		if (node->parts[i].type == TYPE_NIC &&
		    !node->parts[i].inaccessible)
			return false;
	return node->count > node->gpu_count;
}

/* A capturing job may be kept from some NICs, but hardly from all. */
static void find_unopened_nodes(struct kind *kind)
{
	bool all_are = true;

	for (size_t i = 0; i < kind->count; i++)
		all_are &= is_kept_from_its_nics(kind->members[i].match.node);
	for (size_t i = 0; !all_are && i < kind->count; i++)
		if (is_kept_from_its_nics(kind->members[i].match.node))
			difference_add(&kind->members[i].match, "other-state",
				       &kind->usual.node,
				       sentence("no NIC can be opened"));
}

static json_t *kind_json(struct kind *kind, const struct kind *largest,
			 json_t *odd)
{
	json_t *rails, *json;

	kind_find_usual(kind);
	for (size_t i = 0; i < kind->count; i++)
		differences_find(&kind->members[i].match);
	find_unopened_nodes(kind);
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
