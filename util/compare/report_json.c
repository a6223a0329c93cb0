/* SPDX-License-Identifier: BSD-2-Clause */
/* compare --json.  docs/formats.md describes it. */
#include "common/hostlist.h"
#include "compare/report.h"
#include "common/text.h"

static json_t *group_json(const struct group *group)
{
	char *folded = hostlist_fold(group->names, group->count);
	json_t *names = json_array(), *differences = json_array();
	json_t *hostlist = json_of_name(folded);

	free(folded);
	for (size_t i = 0; i < group->count; i++)
		json_array_append_new(names, json_of_name(group->names[i]));
	for (size_t i = 0; i < group->differences.count; i++) {
		const struct difference *each = &group->differences.items[i];

		json_array_append_new(
			differences,
			json_pack("{s:s, s:o, s:o, s:b}", "id",
				  difference_kinds[each->id].id, "problem",
				  json_of_name(each->problem), "cost",
				  json_of_name(each->cost), "loss",
				  each->is_loss));
	}
	return json_pack("{s:o, s:o, s:o}", "nodes", names, "hostlist",
			 hostlist, "differences", differences);
}

static json_t *rail_json(const struct node_rails *rails, size_t place,
			 enum rail_sign sign)
{
	const struct rail *rail = &rails->views[sign].rails[place];

	if (!rail->known)
		return json_null();
	return json_pack("{s:s, s:I, s:I}", "commonest",
			 rail_text(rail->commonest, sign).text, "nodes",
			 (json_int_t) rail->on_commonest, "different",
			 (json_int_t) rail->subnet_count);
}

static json_t *rails_json(const struct node_rails *rails)
{
	json_t *list = json_array();

	for (size_t place = 0; place < rails->place_count; place++) {
		const struct profile_part
			*nic = &rails->usual->parts[rails->places[place]],
			*gpu = partner_of(rails->usual, nic);

		if (rails->views[BY_IP_SUBNET].rails[place].known ||
		    rails->views[BY_IB_PREFIX].rails[place].known)
			json_array_append_new(
				list,
				json_pack(
					"{s:o, s:o, s:o, s:o}", "gpu",
					json_of_pci(gpu ? gpu->addr : PCI_NONE),
					"nic", json_of_name(nic->name),
					"ip_subnet",
					rail_json(rails, place, BY_IP_SUBNET),
					"ib_prefix",
					rail_json(rails, place, BY_IB_PREFIX)));
	}
	return list;
}

static json_t *kind_json(const struct kind *kind)
{
	json_t *groups = json_array();

	for (size_t i = 0; i < kind->group_count; i++)
		json_array_append_new(groups, group_json(&kind->groups[i]));
	return json_pack("{s:s, s:o, s:o}", "description",
			 profile_text(&kind->usual).text, "groups", groups,
			 "rails", rails_json(&kind->rails));
}

static json_t *files_json(const struct node_files *files, enum file_state state)
{
	json_t *list = json_array();

	for (size_t i = 0; i < files->count; i++) {
		const struct node_file *file = &files->items[i];

		if (file->state == state)
			json_array_append_new(
				list,
				json_pack("{s:o, s:o, s:o}", "node",
					  json_of_name(file->name), "file",
					  json_of_name(file->path), "problem",
					  json_of_name(file->problem)));
	}
	return list;
}

void report_fleet_json(const struct fleet *fleet,
		       const struct node_files *files)
{
	json_t *kinds = json_array(), *odd = json_array();

	for (size_t i = 0; i < fleet->kind_count; i++) {
		const struct kind *kind = &fleet->kinds[i];

		json_array_append_new(kinds, kind_json(kind));
		for (size_t g = 1; g < kind->group_count; g++)
			for (size_t n = 0; n < kind->groups[g].count; n++)
				json_array_append_new(
					odd,
					json_of_name(kind->groups[g].names[n]));
	}
	json_print(json_pack("{s:o, s:o, s:o, s:o}", "odd", odd, "kinds", kinds,
			     "unreadable", files_json(files, FILE_UNREADABLE),
			     "skipped", files_json(files, FILE_SKIPPED)),
		   stdout);
}
