/* SPDX-License-Identifier: BSD-2-Clause */
/* A node against captures of good ones, each of which is right by itself. */
#include <err.h>

#include "base/array.h"
#include "common/difference/difference.h"
#include "common/difference/files.h"
#include "common/fatal.h"
#include "common/options.h"
#include "common/text.h"

/* A pod is kept from some GPUs too, and then from their NICs by design. */
static void add_withheld_nics(json_t *differences, const struct match *match)
{
	for (size_t at = 0; at < match->node->count; at++)
		if (match->node->parts[at].type == TYPE_GPU &&
		    match->node->parts[at].inaccessible)
			return;
	for (size_t at = 0; at < match->usual->count; at++) {
		const struct profile_part *nic = counterpart(match, at);

		if (nic && nic->inaccessible && !nic->excluded &&
		    !match->usual->parts[at].inaccessible)
			difference_add(
				differences, "other-state", true,
				"jobs have a NIC less",
				sentence("%s cannot be opened", nic->name));
	}
}

json_t *differences_from_nearest(const struct profile *const *good,
				 size_t count, const struct profile *node,
				 size_t *nearest)
{
	json_t *fewest = NULL;

	for (size_t i = 0; i < count; i++) {
		struct match match = match_make(good[i], node);
		struct match itself = match_make(good[i], good[i]);
		json_t *found = NULL;

		if (match_is_of_a_kind(&match)) {
			found = differences_find(&match);
			for (enum rail_sign sign = 0; sign < RAIL_SIGN_COUNT;
			     sign++)
				differences_add_rails(found, &match, &itself,
						      sign, TRUST_IF_NEAR);
			add_withheld_nics(found, &match);
		}
		if (found && (!fewest || json_array_size(found) <
						 json_array_size(fewest))) {
			json_decref(fewest);
			fewest = json_incref(found);
			*nearest = i;
		}
		json_decref(found);
		match_free(&match);
		match_free(&itself);
	}
	return fewest;
}

json_t *differences_from_expected(const char *path,
				  const struct machine *machine,
				  const struct overrides *overrides)
{
	const char *paths[] = {path, NULL};
	struct node_files files = node_files_read(paths, overrides);
	const struct profile **good;
	struct profile node;
	json_t *found;
	size_t nearest;

	need_memory(ARRAY_NEW(good, files.count));
	for (size_t i = 0; i < files.count; i++)
		good[i] = &files.items[i].profile;
	profile_make(&node, machine);
	found = files.count && !machine->nic_count ?
			json_array() :
			differences_from_nearest(good, files.count, &node,
						 &nearest);
	node_files_complain(&files);
	if (!found && json_array_size(files.unreadable))
		exit(EXIT_USAGE);
	if (!files.count)
		errx(EXIT_USAGE, "there is no capture in %s",
		     printable(path).text);
	if (!found) {
		found = json_array();
		difference_add(
			found, "other-kind", true,
			"nothing shows whether it is sound",
			sentence("this node, with %s, is of another kind "
				 "than %s%s",
				 profile_text(&node).text,
				 files.count > 1 ? "any expected one" :
						   "the expected one, with ",
				 files.count > 1 ? "" :
						   profile_text(*good).text));
	}
	free(good);
	profile_free(&node);
	node_files_free(&files);
	return found;
}
