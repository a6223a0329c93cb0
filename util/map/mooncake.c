/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * MC_CUSTOM_TOPO_JSON: for each place where memory can be, the NICs to spread
 * transfers over, and those to retry on.  Mooncake opens every NIC that is
 * named, so none is named that the plan does not use.
 */
#include "map/formats.h"

/* Of the entry's two lists, the first has the preferred NICs. */
static void add_nic(json_t *entry, const struct nic *nic, bool preferred)
{
	json_append(json_array_get(entry, preferred ? 0 : 1),
		    json_string(nic->name));
}

static void add_numa(json_t *map, const struct choices *choices,
		     const struct numa_node *numa)
{
	const struct machine *machine = choices->machine;
	json_t *entry = json_pack("[[], []]");

	for (enum distance_kind kind = 0; kind < DISTANCE_KIND_COUNT; kind++) {
		bool nearest = !json_array_size(json_array_get(entry, 0));

		for_each_nic(nic, choices)
			if (distance_from_cpus(machine, &numa->cpus, nic)
					    .kind == kind &&
			    choices_use(choices, nic))
				add_nic(entry, nic, nearest);
	}
	json_object_set_new(map, sentence("cpu:%d", numa->id).text, entry);
}

static bool add_gpu(json_t *map, const struct choices *choices, size_t number)
{
	const struct choice *row = map_row_of(choices, number);
	const struct nic_candidate *candidates = row->ranking->candidates;
	json_t *entry = json_pack("[[], []]");
	bool is_amd = row->gpu->vendor == GPU_AMD;

	for (size_t i = 0; i < choices->machine->nic_count; i++)
		if (choices_use(choices, candidates[i].nic))
			add_nic(entry, candidates[i].nic,
				i < row->assigned_count);
	json_object_set_new(
		map, sentence("%s:%zu", is_amd ? "hip" : "cuda", number).text,
		entry);

	/* TENT's name for it.  Each engine passes over the other's. */
	if (is_amd)
		json_object_set(map, sentence("rocm:%zu", number).text, entry);
	if (is_amd || row->gpu->vendor == GPU_NVIDIA)
		return true;
	warnx("Mooncake's name for %s GPUs is not known; only nvidia and amd "
	      "can be mapped",
	      gpu_vendor_names[row->gpu->vendor]);
	return false;
}

bool map_for_mooncake(const struct choices *choices)
{
	json_t *map = json_object();

	for (size_t i = 0; i < choices->machine->numa_count; i++)
		add_numa(map, choices, &choices->machine->numas[i]);
	for (size_t i = 0; i < choices->plans->process.gpu_count; i++) {
		if (!add_gpu(map, choices, i)) {
			json_decref(map);
			return false;
		}
	}
	json_print(map, stdout);
	return true;
}
