/* SPDX-License-Identifier: BSD-2-Clause */
/* --disaggregation-ib-device: a comma list of NICs for each GPU's number. */
#include "map/formats.h"
#include "common/text.h"

/* NULL if a name will not do. */
static json_t *own_nics(const struct choice *row)
{
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));
	bool fits = true;
	json_t *list;

	for (size_t i = 0; fits && i < row->assigned_count; i++) {
		const struct nic *nic = row->ranking->candidates[i].nic;

		fits = map_fits_list(nic, "SGLang") &&
		       map_fits_json(nic, "SGLang");
		fprintf(out, "%s%s", i ? "," : "", nic->name);
	}
	fclose(out);
	list = fits ? need_memory(json_string(text)) : NULL;
	free(text);
	return list;
}

bool map_for_sglang(const struct choices *choices)
{
	json_t *map = need_memory(json_object());
	bool whole = map_has_numbers(choices);

	for (size_t i = 0; whole && i < choices->plans->process.gpu_count; i++)
		whole = !json_object_set_new(map, cell_of_id((int) i).text,
					     own_nics(map_row_of(choices, i)));
	if (whole) {
		json_dumpf(map, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
		putchar('\n');
	}
	json_decref(map);
	return whole;
}
