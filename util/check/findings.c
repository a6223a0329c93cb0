/* SPDX-License-Identifier: BSD-2-Clause */
/* The lists of faults and notes. */
#include <stdarg.h>
#include <string.h>

#include "check/check.h"
#include "common/difference/difference.h"
#include "common/text.h"

const char *const finding_ids[FINDING_ID_COUNT] = {
	[FINDING_PLUGIN_NOT_LOADED] = "plugin-not-loaded",
	[FINDING_BAD_SETTING] = "bad-setting",
	[FINDING_NO_RDMA_DEVICE] = "no-rdma-device",
	[FINDING_NO_USABLE_NIC] = "no-usable-nic",
	[FINDING_NEAREST_NIC_DOWN] = "nearest-nic-down",
	[FINDING_BOND_MEMBER_DOWN] = "bond-member-down",
	[FINDING_SLOW_NIC] = "slow-nic",
	[FINDING_NO_IP_ADDRESS] = "no-ip-address",
	[FINDING_PCIE_LINK_DEGRADED] = "pcie-link-degraded",
	[FINDING_IDLE_GPU_LINK] = "idle-gpu-link",
	[FINDING_MIXED_LINK_LAYERS] = "mixed-link-layers",
	[FINDING_MIXED_SUBNETS] = "mixed-subnets",
	[FINDING_UNSETTLED_NETWORK] = "unsettled-network",
	[FINDING_NIC_OFF_NETWORK] = "nic-off-network",
	[FINDING_CROWDED_NIC] = "crowded-nic",
	[FINDING_NO_NIC_ON_SOCKET] = "no-nic-on-socket",
	[FINDING_FLAT_VM] = "flat-vm",
	[FINDING_UNKNOWN_LAYOUT] = "unknown-layout",
	[FINDING_PROVIDER_NOT_ORDERED] = "provider-not-ordered",
};

struct findings findings_new(void)
{
	return (struct findings){need_memory(json_array()),
				 need_memory(json_array())};
}

void findings_free(struct findings *findings)
{
	json_decref(findings->faults);
	json_decref(findings->notes);
}

void add_finding_named(json_t *list, const char *id, const char *remedy,
		       const char *problem)
{
	json_array_append_new(
		list, need_memory(json_pack("{s:s, s:o, s:o}", "id", id,
					    "problem", json_of_name(problem),
					    "remedy", json_of_name(remedy))));
}

void add_finding(json_t *list, enum finding_id id, const char *remedy,
		 const char *fmt, ...)
{
	char problem[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(problem, sizeof(problem), fmt, args);
	va_end(args);
	add_finding_named(list, finding_ids[id], remedy, problem);
}

void add_report(void *arg, const struct report *report)
{
	struct findings *findings = arg;
	enum finding_id id = FINDING_BAD_SETTING;

	if (report->id == REPORT_NO_USABLE_NIC)
		id = FINDING_NO_USABLE_NIC;
	else if (report->id == REPORT_NO_RDMA_DEVICE)
		id = FINDING_NO_RDMA_DEVICE;
	else if (report->id == REPORT_UNKNOWN_LAYOUT)
		id = FINDING_UNKNOWN_LAYOUT;
	add_finding(id == FINDING_UNKNOWN_LAYOUT ? findings->notes :
						   findings->faults,
		    id, report->remedy, "%s", report->cause);
}

bool finding_id_exists(const char *id)
{
	for (size_t i = 0; i < FINDING_ID_COUNT; i++)
		if (!strcmp(id, finding_ids[i]))
			return true;
	return difference_kind(id);
}

const char *finding_field(const json_t *finding, const char *key)
{
	const char *text = json_string_value(json_object_get(finding, key));

	return text ? text : "";
}

static void drop(json_t *list, const char *id)
{
	for (size_t i = json_array_size(list); i--;)
		if (!strcmp(finding_field(json_array_get(list, i), "id"), id))
			json_array_remove(list, i);
}

void findings_drop(struct findings *findings, const char *id)
{
	drop(findings->faults, id);
	drop(findings->notes, id);
}
