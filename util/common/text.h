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
json_t *json_of_interfaces(const struct nic *nic);
json_t *json_of_bond(const struct bond *bond);
json_t *json_of_distance(const struct nic *nic, struct distance distance);

/* The names of the order's first NICs. */
json_t *json_of_first_nics(const struct nic_ranking *ranking, size_t count);

/* Prints the value, and frees it. */
void json_print(json_t *value, FILE *out);

struct cell {
	char text[28];
};

/* "-" for what is unknown. */
struct cell cell_of_id(int id);
struct cell cell_of_gbps(uint64_t mbps);

/* A switch's upstream port, and one of its downstream ports. */
#define STEPS_PER_SWITCH 2

/* In the words of nvidia-smi topo -m. */
struct cell cell_of_distance(struct distance distance);

/* Each after a blank.  The caller frees it. */
char *list_of_assigned_nics(const struct nic_ranking *ranking);

/* As in "0-3,8".  The caller frees it. */
char *list_of_set(const struct cpuset *set);

/* "up", "down", "excluded" or "inaccessible". */
const char *nic_state(const struct nic *nic);

/* Prints, on standard output, why libfabric's lists follow another plan. */
void print_address_reports(const struct reports *reports);

#endif
