/* SPDX-License-Identifier: BSD-2-Clause */
/* The manual map: a NIC from the device's line, or a warning. */
#include "fuzz.h"

/* Those for bad lines, and one to say that there are more. */
#define MAX_WARNINGS 21

static bool line_names(const struct map_line *line, const struct nic *wanted)
{
	struct span rest = line->nics, name;

	while (map_next_field(&rest, &name)) {
		const struct nic *nic = NULL;

		while ((nic = node_match_nic(machine, name, nic)))
			if (nic == wanted)
				return true;
	}
	return false;
}

static void check_gpu(pci_addr_t addr)
{
	const struct map_line *line = map_find(&fixture.context.map, addr);

	if (rank_and_apply("manual", pci_text(addr).text))
		EXPECT(fixture.warning_count);
	else
		EXPECT(line && line_names(line, fixture.ranking.ranks[0].nic));
}

void fuzz_one(struct span input)
{
	add_awkward_machine();
	if (load_map(input)) {
		EXPECT(fixture.warning_count == 1);
		return;
	}
	EXPECT(fixture.warning_count <= MAX_WARNINGS);
	check_gpu(address("17"));
	check_gpu(address("47"));
}
