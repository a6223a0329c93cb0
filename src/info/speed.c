/* SPDX-License-Identifier: BSD-2-Clause */
#include "info/entry.h"
#include "info/info.h"

void info_correct_speeds(struct fi_info *list, const struct node *node)
{
	for (struct fi_info *entry = list; entry; entry = entry->next) {
		const struct nic *nic;
		uint64_t mbps;

		if (!entry_device_name(entry) || !entry->nic->link_attr)
			continue;
		nic = entry_nic(node, entry);
		mbps = nic ? nic_mbps(nic) : node->override_mbps;
		if (mbps)
			entry->nic->link_attr->speed = mbps * BITS_PER_MEGABIT;
	}
}
