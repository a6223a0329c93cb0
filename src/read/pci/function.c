/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/pci/function.h"
#include "read/sysfs.h"

void function_enter(struct reader *reader, pci_addr_t addr)
{
	sysfs_enter(reader, SYS_PCI "/%s", pci_text(addr).text);
}

uint32_t function_model(struct reader *reader)
{
	int vendor = sysfs_int(reader, "vendor");
	int device = sysfs_int(reader, "device");

	if (vendor == UNKNOWN || device == UNKNOWN)
		return 0;
	return PCI_MODEL((uint16_t) vendor, (uint16_t) device);
}

struct pcie_link function_link(struct reader *reader, enum link_kind kind)
{
	static const char *const files[][2] = {
		[LINK_CURRENT] = {"current_link_speed", "current_link_width"},
		[LINK_MAX] = {"max_link_speed", "max_link_width"},
		[LINK_CURRENT_ABOVE] = {"../current_link_speed",
					"../current_link_width"},
		[LINK_MAX_ABOVE] = {"../max_link_speed", "../max_link_width"},
	};
	char buf[32];
	struct span speed =
		sysfs_text(reader, buf, sizeof(buf), "%s", files[kind][0]);
	int lanes = sysfs_int(reader, "%s", files[kind][1]);
	uint64_t mts;

	/* A device that does not answer reads as all ones: 63 or 255 lanes. */
	if (!span_take_thousandths(&speed, &mts) || !span_skip(&speed, " GT") ||
	    !mts || mts > PCIE_MAX_MTS || lanes < 1 || lanes > PCIE_MAX_LANES)
		return (struct pcie_link){0};
	return (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
}

static void read_nic_function(struct reader *reader, struct nic *nic,
			      const struct nic *previous, bool with_links)
{
	char buf[256];

	function_enter(reader, nic->addr);
	nic->physfn = sysfs_last_pci_in(
		sysfs_link(reader, buf, sizeof(buf), "physfn"));
	if (nic->physfn == PCI_NONE)
		nic->physfn = nic->addr;

	/* Each read of a link goes to the card, which may have many functions.
	 */
	if (previous && previous->physfn == nic->physfn) {
		nic->link = previous->link;
		nic->card_link = previous->card_link;
		nic->model = previous->model;
	} else if (with_links) {
		if (nic->physfn != nic->addr) {
			sysfs_leave(reader);
			function_enter(reader, nic->physfn);
		}
		nic->link = function_link(reader, LINK_CURRENT);
		nic->card_link = function_link(reader, LINK_MAX);
		nic->model = function_model(reader);
	}
	sysfs_leave(reader);
}

void read_nic_functions(struct reader *reader, bool with_links)
{
	struct nic *nics = reader->machine->nics;

	for (size_t i = 0; i < reader->machine->nic_count; i++)
		if (nics[i].addr != PCI_NONE)
			read_nic_function(reader, &nics[i],
					  i ? &nics[i - 1] : NULL, with_links);
}
