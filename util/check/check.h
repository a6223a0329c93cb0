/* SPDX-License-Identifier: BSD-2-Clause */
/* A check is a struct check in a file of this folder, and a row of CHECKS. */
#ifndef NICAFF_UTIL_CHECK_CHECK_H
#define NICAFF_UTIL_CHECK_CHECK_H

#include "common/choices.h"
#include "common/json.h"
#include "common/text.h"

/* A fault gives status 1.  What a whole site may have chosen is a note. */
enum severity {
	SEVERITY_FAULT,
	SEVERITY_NOTE,
	SEVERITY_COUNT,
};

enum check_needs {
	NEEDS_PLAN = 1 << 0, /* a usable NIC */
	NEEDS_LIVE = 1 << 1, /* the calling job, and so no capture */
};

struct audit {
	struct invocation *invocation;
	const struct settings *settings;
	const struct machine *machine;
	struct choices choices; /* under the policy; empty without a NIC */
	struct plan automatic;	/* auto's, which knows the job's network */
	bool *assigned;		/* see nic_is_assigned() */
	struct reports reports; /* of reading and planning */

	const struct check *check; /* the one that is running */
	json_t *in_force;
	json_t *findings[SEVERITY_COUNT]; /* of {id, problem, remedy} */
	json_t *problems;		  /* their texts, as a set */
};

struct check {
	const char *id;
	enum severity severity;
	void (*run)(struct audit *audit);
	unsigned int needs;
};

/* In the order of their findings: a cause comes before its effects. */
#define CHECKS(ROW)                                                            \
	ROW(no_rdma_device)                                                    \
	ROW(no_device_files)                                                   \
	ROW(no_usable_nic)                                                     \
	ROW(plugin_not_loaded)                                                 \
	ROW(bad_setting)                                                       \
	ROW(bad_site_setting)                                                  \
	ROW(unknown_setting)                                                   \
	ROW(no_policy)                                                         \
	ROW(provider_not_ordered)                                              \
	ROW(network_down)                                                      \
	ROW(network_withheld)                                                  \
	ROW(nearest_nic_down)                                                  \
	ROW(bond_member_down)                                                  \
	ROW(slow_bond)                                                         \
	ROW(slow_nic)                                                          \
	ROW(pcie_link_degraded)                                                \
	ROW(idle_gpu_link)                                                     \
	ROW(mixed_link_layers)                                                 \
	ROW(mixed_subnets)                                                     \
	ROW(no_ip_address)                                                     \
	ROW(unequal_mtu)                                                       \
	ROW(rails_apart)                                                       \
	ROW(arp_flux)                                                          \
	ROW(unsettled_network)                                                 \
	ROW(nic_off_network)                                                   \
	ROW(shared_nic)                                                        \
	ROW(no_nic_on_socket)                                                  \
	ROW(flat_vm)                                                           \
	ROW(unknown_layout)                                                    \
	ROW(crowded_nic)                                                       \
	ROW(map_crosses_sockets)                                               \
	ROW(bad_nic_list)                                                      \
	ROW(bad_socket_ifname)                                                 \
	ROW(bad_gid_index)                                                     \
	ROW(nccl_ib_disabled)                                                  \
	ROW(locked_memory)                                                     \
	ROW(gpu_numbering)                                                     \
	ROW(other_kind)

#define DECLARE_CHECK(name) extern const struct check name##_check;
CHECKS(DECLARE_CHECK)

/* Reads the node and runs the checks. */
void audit_run(struct audit *audit, struct invocation *invocation);
void audit_free(struct audit *audit);

/* Whether check can find such a thing, with --expect or without. */
bool finding_id_exists(const char *id);

/* A finding of the running check, or with is_excused a note at most. */
void add_finding(struct audit *audit, bool is_excused, const char *remedy,
		 const char *fmt, ...) PRINTF_LIKE(4, 5);

/* One such finding for each of the audit's reports with that id. */
void add_reports(struct audit *audit, enum report_id id);

struct setting_variable variable_of(const struct audit *audit,
				    enum setting setting);

bool machine_opens_a_nic(const struct machine *machine);

/* Whether every member carries its share; true of a NIC in no bond. */
bool bond_is_whole(const struct bond *bond);

/* Whether the row is a GPU's that has a NIC, and is not another pod's. */
bool row_is_ours(const struct audit *audit, const struct choice *row);

/* To such a row or, without GPUs, to a NUMA node. */
bool nic_is_assigned(const struct audit *audit, const struct nic *nic);

/* Whether it is assigned or, up or down, on the job's network. */
bool nic_is_for_jobs(const struct audit *audit, const struct nic *nic);

/* How many GPUs have the NIC's physical port first. */
size_t count_gpus_on(const struct plan *plan, const struct nic *nic);

#define NAMES_SHOWN 4

/* As in "a, b, c, d and 2 more". */
struct names {
	char text[NAMES_SHOWN * (NIC_NAME_SIZE + 2) + 32];
	size_t count, shown_length;
};

void names_add(struct names *names, const char *name);

/* The versions and the settings.  Checks add the stacks and the runtime. */
json_t *in_force_new(const struct audit *audit);
json_t *in_force_add(json_t *in_force, const char *list, const char *variable,
		     const char *value, const char *origin);
void in_force_print(const json_t *in_force, size_t width);

void print_metrics(const struct audit *audit);

/* Exits unless --timeout is absent or sound. */
int runtime_timeout(const struct options *options);

#endif
