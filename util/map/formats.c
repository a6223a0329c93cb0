/* SPDX-License-Identifier: BSD-2-Clause */
/* What several formats ask of a plan. */
#include <err.h>

#include "map/formats.h"
#include "common/text.h"

bool map_has_nic(const struct choice *row)
{
	if (!row->assigned_count)
		warnx("GPU %s has no NIC to map",
		      pci_text(row->gpu->addr).text);
	return row->assigned_count;
}

static bool refuse_name(const struct nic *nic, const char *program)
{
	warnx("%s's map cannot carry the name \"%s\"; rename or exclude the "
	      "NIC",
	      program, printable(nic->name).text);
	return false;
}

/* Readers of a comma list also strip what they take for blanks. */
bool map_fits_list(const struct nic *nic, const char *program)
{
	for (const char *c = nic->name; *c; c++)
		if (*c == ',' || (unsigned char) *c < ' ' ||
		    (*c == ' ' && (c == nic->name || !c[1])))
			return refuse_name(nic, program);
	return true;
}

bool map_fits_json(const struct nic *nic, const char *program)
{
	json_t *utf8 = json_string(nic->name);
	bool fits = utf8;

	json_decref(utf8);
	return fits || refuse_name(nic, program);
}

bool map_has_numbers(const struct choices *choices)
{
	const struct process *process = &choices->plans->process;
	bool whole = true;

	if (process->numbering == NUMBERING_UNREADABLE) {
		warnx("only a GPU runtime can tell which GPUs the UUIDs in "
		      "*_VISIBLE_DEVICES mean; list them by number");
		return false;
	}
	if (!process->gpu_count) {
		warnx("this process sees no GPU; run it with the server's "
		      "*_VISIBLE_DEVICES");
		return false;
	}
	if (process->numbering == NUMBERING_MIXED_MODELS)
		warnx("the GPUs are of mixed models, which CUDA may number "
		      "otherwise; set CUDA_DEVICE_ORDER=PCI_BUS_ID");
	for (size_t i = 0; i < process->gpu_count; i++) {
		if (!map_row_of(choices, i)) {
			warnx("gpu:%zu is not among this node's PCI devices",
			      i);
			return false;
		}
		whole &= map_has_nic(map_row_of(choices, i));
	}
	return whole;
}

const struct choice *map_row_of(const struct choices *choices, size_t number)
{
	const struct gpu *gpu = machine_gpu(
		choices->machine, choices->plans->process.gpus[number]);

	return gpu ? &choices->rows[gpu - choices->machine->gpus] : NULL;
}
