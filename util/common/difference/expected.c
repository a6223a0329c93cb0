/* SPDX-License-Identifier: BSD-2-Clause */
/* A node against captures of good ones, each of which is right by itself. */
#include "common/commands.h"
#include "common/difference/difference.h"

/* A pod is kept from some GPUs too, and then from their NICs by design. */
static void find_withheld_nics(struct match *match)
{
	for (size_t at = 0; at < match->node->count; at++)
		if (match->node->parts[at].type == TYPE_GPU &&
		    match->node->parts[at].inaccessible)
			return;
	for (size_t at = 0; at < match->usual->count; at++) {
		const struct profile_part *usual = &match->usual->parts[at],
					  *nic = counterpart(match, at);

		if (nic && nic->inaccessible && !nic->excluded &&
		    !usual->inaccessible)
			difference_add(
				match, "other-state", usual,
				sentence("%s cannot be opened", nic->name));
	}
}

static struct match hold_against(const struct profile *good,
				 const struct profile *node)
{
	struct match match = match_make(good, node),
		     itself = match_make(good, good);

	if (match_is_of_a_kind(&match)) {
		differences_find(&match);
		for (enum rail_sign sign = 0; sign < RAIL_SIGN_COUNT; sign++)
			differences_add_rails(&match, &itself, sign,
					      TRUST_IF_NEAR);
		find_withheld_nics(&match);
	} else {
		difference_add(&match, "other-kind", &node->node,
			       sentence("no expected capture is of this node's "
					"kind, with %s",
					profile_text(node).text));
	}
	match_free(&itself);
	return match;
}

size_t profile_find_nearest(const struct profile *const *good, size_t count,
			    const struct profile *node)
{
	size_t nearest = count, fewest = SIZE_MAX;

	for (size_t i = 0; fewest && i < count; i++) {
		struct match match = hold_against(good[i], node);

		if (match_is_of_a_kind(&match) &&
		    json_array_size(match.differences) < fewest) {
			fewest = json_array_size(match.differences);
			nearest = i;
		}
		match_free(&match);
	}
	return nearest;
}

json_t *differences_from_expected(const char *path,
				  const struct machine *machine,
				  const struct overrides *overrides)
{
	char *paths[] = {(char *) path, NULL};
	struct node_files files = node_files_read(paths, overrides);
	const struct profile **good;
	struct profile node;
	struct match match;
	json_t *found;
	size_t nearest;

	need_memory(ARRAY_NEW(good, files.count));
	for (size_t i = 0; i < files.count; i++)
		good[i] = &files.items[i].profile;
	profile_make(&node, machine);
	nearest = profile_find_nearest(good, files.count, &node);
	node_files_complain(&files);
	if (nearest == files.count && json_array_size(files.unreadable))
		exit(EXIT_USAGE);
	if (!files.count)
		errx(EXIT_USAGE, "there is no capture in %s",
		     printable(path).text);

	match = hold_against(good[nearest < files.count ? nearest : 0], &node);
	found = machine->nic_count ? json_incref(match.differences) :
				     json_array();
	match_free(&match);
	free(good);
	profile_free(&node);
	node_files_free(&files);
	return found;
}
