/* SPDX-License-Identifier: BSD-2-Clause */
/* Intel's GPUs in Level Zero's order, taken to be PCI order. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "node/runtimes.h"
#include "node/sysfs.h"

struct card {
	bool accessible;
	int tiles; /* UNKNOWN where the driver's files are absent */
};

static int read_card(pci_addr_t addr, struct card *card)
{
	struct pci_text name = pci_text(addr);
	struct dir_list minors;
	int ret = sysfs_list(&minors, SYS_PCI "/%s/drm", name.text);

	card->accessible = true;
	card->tiles = minors.count ? 1 : UNKNOWN;

	/* The xe driver and, below, i915 each show a second tile their way. */
	if (sysfs_exists(SYS_PCI "/%s/tile1", name.text))
		card->tiles = 2;
	for (size_t i = 0; i < minors.count; i++) {
		const char *minor = minors.entries[i]->d_name;

		if (sysfs_exists(SYS_PCI "/%s/drm/%s/gt/gt1", name.text, minor))
			card->tiles = 2;
		if (span_is_prefix_of(span_of("renderD"), minor))
			card->accessible = sysfs_may_open("/dev/dri/%s", minor);
	}
	sysfs_list_free(&minors);
	return ret;
}

int level_zero_list_units(struct node *node, struct unit_list *list)
{
	struct span mode = span_of(getenv("ZE_FLAT_DEVICE_HIERARCHY"));
	const char *mask = getenv("ZE_AFFINITY_MASK");
	bool asked_flat = span_is(mode, "FLAT") || span_is(mode, "COMBINED");

	/* Intel's driver defaults to FLAT, but a dot shows that it did not. */
	bool flat = asked_flat || (!span_is(mode, "COMPOSITE") &&
				   !(mask && strchr(mask, '.')));

	for (size_t i = 0; i < node->gpu_count; i++) {
		struct card card;

		if (node->gpus[i].vendor != GPU_INTEL)
			continue;
		if (read_card(node->gpus[i].addr, &card))
			return -FI_ENOMEM;
		if (!card.accessible)
			continue;
		if (card.tiles == UNKNOWN)
			card.tiles = asked_flat ? 2 : 1;
		for (int tile = 0; tile < (flat ? card.tiles : 1); tile++)
			if (!units_add(list, node->gpus[i].addr))
				return -FI_ENOMEM;
	}
	units_mask(list, mask, !flat);
	return 0;
}
