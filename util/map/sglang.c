/* SPDX-License-Identifier: BSD-2-Clause */
/* --disaggregation-ib-device: a comma list of NICs for each GPU's number. */
#include <argz.h>

#include "map/formats.h"

bool map_for_sglang(const struct choices *choices)
{
	json_t *map = json_object();

	for (size_t n = 0; n < choices->plans->process.gpu_count; n++) {
		const struct choice *row = map_row_of(choices, n);
		char *list = NULL;
		size_t len = 0;

		for (size_t i = 0; i < row->assigned_count; i++)
			need_resources(-argz_add(
				&list, &len,
				row->ranking->candidates[i].nic->name));
		argz_stringify(list, len, ',');
		json_object_set_new(map, sentence("%zu", n).text,
				    json_string(list));
		free(list);
	}
	json_dumpf(map, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(map);
	return true;
}
