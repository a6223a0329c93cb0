/* SPDX-License-Identifier: BSD-2-Clause */
/* VLLM_GPU_NIC_PCIE_MAPPING: one NIC for each GPU, both by PCI address. */
#include "common/pins/stacks.h"
#include "map/formats.h"

/* vLLM finds GPUs through CUDA, and takes the first NIC at an address. */
static bool can_map(const struct machine *machine, const struct choice *row)
{
	const struct nic *nic = choice_first(row), *first = machine->nics;

	while (first->addr != nic->addr)
		first++;
	if (row->gpu->vendor != GPU_NVIDIA)
		warnx("vLLM's workers fail with a map on any but NVIDIA GPUs; "
		      "run vLLM under fi_affinity exec");
	else if (nic->addr == PCI_NONE)
		warnx("vLLM's map takes PCI addresses, and %s has none; "
		      "exclude the NIC",
		      nic->name);
	else if (first != nic)
		warnx("vLLM would take %s for %s, as both are at %s; exclude "
		      "the latter",
		      printable(first->name).text, nic->name,
		      pci_text(nic->addr).text);
	else
		return true;
	return false;
}

bool map_for_vllm(const struct choices *choices)
{
	const struct choice *end = choices->rows + choices->count;
	size_t pairs = 0;

	for (const struct choice *row = choices->rows; row < end; row++)
		if (row->assigned_count && !can_map(choices->machine, row))
			return false;
	if (!nic_kind_find(choices->machine->provider)->opt_in &&
	    !ucx_reaches_all_rails(&choices->plans->whole)) {
		warnx("the NICs are not known to share one connected subnet, "
		      "so with a map UCX could not reach other rails; run vLLM "
		      "under fi_affinity exec");
		return false;
	}
	for (const struct choice *row = choices->rows; row < end; row++)
		if (row->assigned_count)
			printf("%s%s=%s", pairs++ ? "," : "",
			       pci_text(row->gpu->addr).text,
			       pci_text(choice_first(row)->addr).text);
	putchar('\n');
	return true;
}
