/* SPDX-License-Identifier: BSD-2-Clause */
/* Intel's GPUs in Level Zero's order, taken to be PCI order. */
#include <string.h>

#include "read/gpu/runtimes.h"
#include "read/sysfs.h"

struct card {
	bool accessible;
	int tiles; /* UNKNOWN where the driver's files are absent */
};

static struct card read_card(struct reader *reader, pci_addr_t addr)
{
	struct pci_text name = pci_text(addr);
	struct dir_list minors =
		sysfs_list(reader, SYS_PCI "/%s/drm", name.text);
	struct card card = {true, minors.count ? 1 : UNKNOWN};

	/* The xe driver and, below, i915 each show a second tile their way. */
	if (sysfs_exists(reader, SYS_PCI "/%s/tile1", name.text))
		card.tiles = 2;
	for (size_t i = 0; i < minors.count; i++) {
		const char *minor = minors.entries[i]->d_name;

		if (sysfs_exists(reader, SYS_PCI "/%s/drm/%s/gt/gt1", name.text,
				 minor))
			card.tiles = 2;
		if (span_is_prefix_of(span_of("renderD"), minor))
			card.accessible =
				sysfs_may_open(reader, "/dev/dri/%s", minor);
	}
	sysfs_list_free(&minors);
	return card;
}

static bool hierarchy_is(const char *word)
{
	return span_is(span_of(secure_getenv("ZE_FLAT_DEVICE_HIERARCHY")),
		       word);
}

static bool asked_for_tiles(void)
{
	return hierarchy_is("FLAT") || hierarchy_is("COMBINED");
}

/* Intel's driver defaults to FLAT, but a dot shows that it did not. */
static bool counts_tiles(void)
{
	const char *mask = secure_getenv("ZE_AFFINITY_MASK");

	return asked_for_tiles() ||
	       (!hierarchy_is("COMPOSITE") && !(mask && strchr(mask, '.')));
}

static void list_gpus(struct reader *reader, struct visible *list)
{
	const struct machine *machine = reader->machine;

	for (size_t i = 0; i < machine->gpu_count; i++) {
		pci_addr_t addr = machine->gpus[i].addr;
		struct card card;

		if (machine->gpus[i].vendor != GPU_INTEL)
			continue;
		card = read_card(reader, addr);
		if (card.tiles == UNKNOWN) {
			card.tiles = asked_for_tiles() ? 2 : 1;
			list->numbering = NUMBERING_ASSUMED;
		}
		if (!counts_tiles())
			card.tiles = 1;
		for (int tile = 0; card.accessible && tile < card.tiles; tile++)
			reader_need(reader, visible_add(list, addr));
	}
}

static void select_gpus(struct reader *reader, struct visible *list)
{
	runtime_report_mistake(reader, "ZE_AFFINITY_MASK",
			       visible_mask(list,
					    secure_getenv("ZE_AFFINITY_MASK"),
					    !counts_tiles()));
}

const struct runtime level_zero_runtime = {list_gpus, select_gpus};
