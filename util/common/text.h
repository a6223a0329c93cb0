/* SPDX-License-Identifier: BSD-2-Clause */
/* Names and facts as the output formats want them. */
#ifndef NICAFF_UTIL_COMMON_TEXT_H
#define NICAFF_UTIL_COMMON_TEXT_H

#include <jansson.h>

#include "policy/plan.h"

struct printable {
	char text[512];
};

/* With \xNN for control characters, and for all others if it is not UTF-8. */
struct printable printable(const char *text);

/* The JSON values are null for what is unknown. */
json_t *json_of_name(const char *name);
json_t *json_of_pci(pci_addr_t addr);
json_t *json_of_id(int id);
json_t *json_of_gbps(uint64_t mbps);
json_t *json_of_distance(const struct nic *nic, struct distance distance);

/* Moves the keys of more into the object, and returns that. */
json_t *json_merge(json_t *object, json_t *more);

/* Prints the value, and frees it. */
void json_print(json_t *value, FILE *out);

/* "-" for what is unknown. */
struct sentence cell_of_id(int id);
struct sentence cell_of_gbps(uint64_t mbps);

/* In the words of nvidia-smi topo -m. */
const char *distance_code(const struct machine *machine,
			  const struct nic_ranking *ranking,
			  const struct nic_candidate *candidate);

/* As in "0-3,8".  The caller frees it. */
char *list_of_set(const struct cpuset *set);

/* "up", "down", "excluded" or "withheld". */
const char *nic_state(const struct nic *nic);

#endif
