/* SPDX-License-Identifier: BSD-2-Clause */
/* VLLM_GPU_NIC_PCIE_MAPPING: one NIC for each GPU, both by PCI address. */
#include <err.h>

#include "map/formats.h"
#include "common/pins/stacks.h"
#include "common/text.h"

/* vLLM turns an address into the first name there, and puts that in lists. */
static bool can_address(const struct machine *machine, const struct nic *nic)
{
	const struct nic *first = machine->nics;

	if (nic->addr == PCI_NONE) {
		warnx("vLLM's map takes PCI addresses, and %s has none; "
		      "exclude the NIC",
		      printable(nic->name).text);
		return false;
	}
	while (first->addr != nic->addr)
		first++;
	if (first != nic) {
		warnx("vLLM would take %s for %s, as both are at %s; exclude "
		      "the latter",
		      printable(first->name).text, printable(nic->name).text,
		      pci_text(nic->addr).text);
		return false;
	}
	return map_fits_list(nic, "vLLM");
}

/* vLLM gives each worker's UCX one NIC, and finds GPUs through CUDA alone. */
static bool workers_can_run(const struct choices *choices)
{
	if (!ucx_reaches_all_rails(&choices->plans->whole)) {
		warnx("the NICs are not known to be on one connected subnet, "
		      "so "
		      "vLLM's workers could not reach other rails; leave the "
		      "map out, and run vLLM under fi_affinity exec");
		return false;
	}
	for (size_t i = 0; i < choices->count; i++) {
		if (choices->rows[i].number != UNKNOWN &&
		    choices->rows[i].gpu->vendor != GPU_NVIDIA) {
			warnx("vLLM's workers fail with a map on any but "
			      "NVIDIA "
			      "GPUs; run vLLM under fi_affinity exec");
			return false;
		}
	}
	return true;
}

bool map_for_vllm(const struct choices *choices)
{
	const struct choice *end = choices->rows + choices->count;
	size_t pairs = 0;

	if (!workers_can_run(choices))
		return false;

	/* A worker whose GPU is not in the map fails. */
	for (const struct choice *row = choices->rows; row < end; row++) {
		if (!row->assigned_count && row->number == UNKNOWN)
			continue;
		if (!map_has_nic(row) ||
		    !can_address(choices->machine, choice_first(row)))
			return false;
	}
	for (const struct choice *row = choices->rows; row < end; row++)
		if (row->assigned_count)
			printf("%s%s=%s", pairs++ ? "," : "",
			       pci_text(row->gpu->addr).text,
			       pci_text(choice_first(row)->addr).text);
	if (pairs)
		putchar('\n');
	else
		warnx("no GPU has a NIC to map");
	return pairs;
}
