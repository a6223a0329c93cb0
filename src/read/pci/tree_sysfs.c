/* SPDX-License-Identifier: BSD-2-Clause */
/* A function's link in sysfs spells out the bridges above it. */
#include "read/sysfs.h"
#include "read/pci/tree.h"

bool read_path_from_sysfs(struct reader *reader, struct device *device)
{
	struct place *place = &device->place;
	struct span link, part;
	char buf[SHORT_PATH_SIZE];
	size_t depth = 0;
	pci_addr_t hop;

	link = sysfs_link(reader, buf, sizeof(buf), SYS_PCI "/%s",
			  pci_text(device->addr).text);
	while (span_next(&link, "/", &part)) {
		if (!pci_parse_hop(part, &hop) || hop == device->addr)
			continue;

		/* Intel's VMD hangs a tree of its own below a function. */
		if (pci_is_host_bridge(hop))
			depth = 0;
		else if (!depth)
			continue;
		if (depth < PLACE_MAX_DEPTH)
			place->path[depth] = hop;
		depth++;
	}

	place->depth = depth < PLACE_MAX_DEPTH ? depth : PLACE_MAX_DEPTH;
	return depth <= PLACE_MAX_DEPTH;
}
