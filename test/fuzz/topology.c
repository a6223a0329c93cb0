/* SPDX-License-Identifier: BSD-2-Clause */
/* A topology file: whatever it says, every target still gets a NIC. */
#include <stdlib.h>
#include <rdma/fi_errno.h>

#include "fuzz.h"
#include "read/pci/topology.h"

static void check_topology(const struct topology *topology)
{
	EXPECT(topology->count <= TOPOLOGY_MAX_DEVICES);
	for (size_t i = 0; i < topology->count; i++) {
		const struct place *place = &topology->devices[i].place;

		EXPECT(topology->devices[i].addr != PCI_NONE);
		EXPECT(place->depth >= 1 && place->depth <= PLACE_MAX_DEPTH);
		EXPECT(place->numa >= UNKNOWN && place->package >= UNKNOWN);
	}

	add_awkward_machine();
	topology_apply(machine, topology, "topology.xml", warnings);
	EXPECT(machine->placed_by_file || warnings->count == 1);
	EXPECT(!plan_and_apply("auto", "gpu:0"));
	EXPECT(!plan_and_apply("auto", "cpu"));
}

void fuzz_one(struct span input)
{
	struct topology topology;
	int ret = topology_parse(input, &topology);

	EXPECT(ret == (topology.error[0] ? -FI_EINVAL : 0));
	if (!ret)
		check_topology(&topology);
	free(topology.devices);
}
