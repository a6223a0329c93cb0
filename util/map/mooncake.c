/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * MC_CUSTOM_TOPO_JSON: for each place where memory can be, the NICs to spread
 * transfers over, and those to retry on.  Mooncake opens every NIC that is
 * named, so none is named that the plan does not use.
 */
#include <err.h>

#include "map/formats.h"
#include "common/text.h"

struct matrix {
	const struct choices *choices;
	bool *used; /* for each of the machine's NICs */
	json_t *json;
};

static bool is_used(const struct matrix *matrix, const struct nic *nic)
{
	return matrix->used[nic - matrix->choices->machine->nics];
}

static json_t *add_entry(const struct matrix *matrix, const char *prefix,
			 int number)
{
	json_t *entry = need_memory(json_pack("[[], []]"));

	json_object_set_new(matrix->json,
			    sentence("%s:%d", prefix, number).text, entry);
	return entry;
}

static void add_nic(json_t *entry, const struct nic *nic, bool preferred)
{
	json_array_append_new(json_array_get(entry, preferred ? 0 : 1),
			      json_string(nic->name));
}

static void add_numa(const struct matrix *matrix, const struct numa_node *numa)
{
	const struct choices *choices = matrix->choices;
	const struct machine *machine = choices->machine;
	json_t *entry = add_entry(matrix, "cpu", numa->id);

	for (enum distance_kind kind = 0; kind < DISTANCE_KIND_COUNT; kind++) {
		bool nearest = !json_array_size(json_array_get(entry, 0));

		for (size_t i = 0; i < machine->nic_count; i++) {
			const struct nic *nic = choices->nics[i];

			if (is_used(matrix, nic) &&
			    distance_from_cpus(machine, &numa->cpus, nic)
					    .kind == kind)
				add_nic(entry, nic, nearest);
		}
	}
}

static bool add_gpu(const struct matrix *matrix, size_t number)
{
	const struct choice *row = map_row_of(matrix->choices, number);
	bool is_amd = row->gpu->vendor == GPU_AMD;
	json_t *entry;

	if (!is_amd && row->gpu->vendor != GPU_NVIDIA) {
		warnx("Mooncake's name for %s GPUs is not known; only nvidia "
		      "and amd can be mapped",
		      gpu_vendor_names[row->gpu->vendor]);
		return false;
	}
	entry = add_entry(matrix, is_amd ? "hip" : "cuda", (int) number);

	/* TENT's name.  Each engine passes over the other's. */
	if (is_amd)
		json_object_set(matrix->json, sentence("rocm:%zu", number).text,
				entry);
	for (size_t i = 0; i < matrix->choices->machine->nic_count; i++)
		if (is_used(matrix, row->ranking->candidates[i].nic))
			add_nic(entry, row->ranking->candidates[i].nic,
				i < row->assigned_count);
	return true;
}

static bool find_used_nics(const struct matrix *matrix)
{
	const struct machine *machine = matrix->choices->machine;
	bool any = false;

	for (size_t i = 0; i < machine->nic_count; i++) {
		matrix->used[i] =
			choices_use(matrix->choices, &machine->nics[i]);
		if (matrix->used[i] &&
		    !map_fits_json(&machine->nics[i], "Mooncake"))
			return false;
		any |= matrix->used[i];
	}
	if (!any)
		warnx("there is no NIC to map");
	return any;
}

bool map_for_mooncake(const struct choices *choices)
{
	const struct machine *machine = choices->machine;
	struct matrix matrix = {choices, NULL, need_memory(json_object())};
	bool whole;

	need_memory(ARRAY_NEW(matrix.used, machine->nic_count));
	whole = (!machine->gpu_count || map_has_numbers(choices)) &&
		find_used_nics(&matrix);
	for (size_t i = 0; whole && i < machine->numa_count; i++)
		add_numa(&matrix, &machine->numas[i]);
	for (size_t i = 0; whole && i < choices->plans->process.gpu_count; i++)
		whole = add_gpu(&matrix, i);

	if (whole)
		json_print(matrix.json, stdout);
	else
		json_decref(matrix.json);
	free(matrix.used);
	return whole;
}
