/* SPDX-License-Identifier: BSD-2-Clause */
/* What check finds.  fi_affinity(1) describes each id. */
#ifndef NICAFF_UTIL_CHECK_CHECK_H
#define NICAFF_UTIL_CHECK_CHECK_H

#include <jansson.h>

#include "common/choices.h"

enum finding_id {
	FINDING_PLUGIN_NOT_LOADED,
	FINDING_BAD_SETTING,
	FINDING_NO_RDMA_DEVICE,
	FINDING_NO_USABLE_NIC,
	FINDING_NEAREST_NIC_DOWN,
	FINDING_BOND_MEMBER_DOWN,
	FINDING_SLOW_NIC,
	FINDING_NO_IP_ADDRESS,
	FINDING_PCIE_LINK_DEGRADED,
	FINDING_IDLE_GPU_LINK,
	FINDING_MIXED_LINK_LAYERS,
	FINDING_MIXED_SUBNETS,
	FINDING_UNSETTLED_NETWORK,
	FINDING_NIC_OFF_NETWORK,
	FINDING_CROWDED_NIC,
	FINDING_NO_NIC_ON_SOCKET,
	FINDING_FLAT_VM,
	FINDING_UNKNOWN_LAYOUT,
	FINDING_PROVIDER_NOT_ORDERED,
	FINDING_ID_COUNT,
};

extern const char *const finding_ids[FINDING_ID_COUNT];

/* Arrays of objects with an id, a problem and a remedy. */
struct findings {
	json_t *faults;
	json_t *notes; /* what leaves the node healthy */
};

struct findings findings_new(void);
void findings_free(struct findings *findings);

/* These append to the faults or to the notes. */
void add_finding(json_t *list, enum finding_id id, const char *remedy,
		 const char *fmt, ...) PRINTF_LIKE(4, 5);
void add_finding_named(json_t *list, const char *id, const char *remedy,
		       const char *problem);

/* Whether check can find such a thing, with --expect or without. */
bool finding_id_exists(const char *id);

void findings_drop(struct findings *findings, const char *id);

/* The id, the problem or the remedy. */
const char *finding_field(const json_t *finding, const char *key);

/* A logger's write(), whose argument is the findings. */
void add_report(void *arg, const struct report *report);

/* Whether the row is a GPU's that has a NIC, and is not another pod's. */
bool row_is_ours(const struct choices *choices, const struct choice *row);

/* For each of the machine's NICs, whether it is ours.  The caller frees it. */
bool *flag_assigned_nics(const struct choices *choices);

/* How many rows have the NIC's physical port first. */
size_t count_rows_on(const struct choices *choices, const struct nic *nic);

void check_plugin(struct findings *findings,
		  const struct invocation *invocation);

/* It speaks through the invocation's logger. */
void check_settings(struct invocation *invocation);

void check_nics(struct findings *findings, const struct choices *choices);
void check_speeds(struct findings *findings, const struct choices *choices);
void check_links(struct findings *findings, const struct choices *choices);
void check_network(struct findings *findings, const struct choices *choices);
void check_layout(struct findings *findings, const struct choices *choices);

/* Holds the plan in force against what auto would choose. */
void check_map(struct findings *findings, const struct choices *choices);

/* All of the six above. */
void check_choices(struct findings *findings, const struct choices *choices);

/* Holds the node against a good one, to which it applies the settings. */
void check_expected(struct findings *findings, const struct snapshot *snapshot,
		    const char *path);

/* The choices are empty if the node has no NIC. */
void print_metrics(const struct findings *findings,
		   const struct choices *choices);

#endif
