/* SPDX-License-Identifier: BSD-2-Clause */
/* A check is a function in a file of this folder, and a row of CHECKS. */
#ifndef NICAFF_UTIL_CHECK_CHECK_H
#define NICAFF_UTIL_CHECK_CHECK_H

#include "common/choices.h"

/* A fault gives status 1.  What a whole site may have chosen is a note. */
enum severity {
	SEVERITY_FAULT,
	SEVERITY_NOTE,
	SEVERITY_COUNT,
};

enum check_needs {
	NEEDS_NOTHING = 0,
	NEEDS_PLAN = 1 << 0, /* a usable NIC */
	NEEDS_LIVE = 1 << 1, /* the calling job, and so no capture */
	NEEDS_JOB = NEEDS_PLAN | NEEDS_LIVE,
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
	enum check_needs needs;
	void (*run)(struct audit *audit);
};

/* In the order of their findings: a cause comes before its effects. */
#define CHECKS(ROW)                                                            \
	ROW("no-rdma-device", FAULT, check_driver, NOTHING)                    \
	ROW("no-device-files", FAULT, check_files, NOTHING)                    \
	ROW("no-usable-nic", FAULT, check_usable, NOTHING)                     \
	ROW("plugin-not-loaded", FAULT, check_attached, LIVE)                  \
	ROW("bad-setting", FAULT, check_values, NOTHING)                       \
	ROW("bad-site-setting", NOTE, check_site_file, NOTHING)                \
	ROW("unknown-setting", NOTE, check_names, LIVE)                        \
	ROW("no-policy", NOTE, check_policy, JOB)                              \
	ROW("provider-not-ordered", NOTE, check_opt_in, LIVE)                  \
	ROW("network-down", NOTE, check_network_is_up, PLAN)                   \
	ROW("network-withheld", FAULT, check_withheld, PLAN)                   \
	ROW("nearest-nic-down", FAULT, check_down, PLAN)                       \
	ROW("bond-member-down", FAULT, check_members, PLAN)                    \
	ROW("slow-bond", FAULT, check_aggregation, PLAN)                       \
	ROW("slow-nic", FAULT, check_speeds, PLAN)                             \
	ROW("pcie-link-degraded", FAULT, check_links, PLAN)                    \
	ROW("idle-gpu-link", NOTE, check_idle_links, PLAN)                     \
	ROW("mixed-link-layers", FAULT, check_link_layers, PLAN)               \
	ROW("mixed-subnets", NOTE, check_prefixes, PLAN)                       \
	ROW("no-ip-address", FAULT, check_addresses, PLAN)                     \
	ROW("unequal-mtu", FAULT, check_mtus, PLAN)                            \
	ROW("rails-apart", NOTE, check_rails, PLAN)                            \
	ROW("arp-flux", NOTE, check_arp, PLAN)                                 \
	ROW("unsettled-network", NOTE, check_settled, PLAN)                    \
	ROW("nic-off-network", NOTE, check_link_types, PLAN)                   \
	ROW("shared-nic", NOTE, check_sharing, PLAN)                           \
	ROW("no-nic-on-socket", NOTE, check_sockets, PLAN)                     \
	ROW("flat-vm", NOTE, check_flat_tree, PLAN)                            \
	ROW("unknown-layout", NOTE, check_layout_is_known, NOTHING)            \
	ROW("crowded-nic", FAULT, check_crowding, PLAN)                        \
	ROW("map-crosses-sockets", NOTE, check_map_sockets, PLAN)              \
	ROW("bad-nic-list", FAULT, check_lists, JOB)                           \
	ROW("bad-socket-ifname", FAULT, check_socket_ifname, JOB)              \
	ROW("bad-gid-index", FAULT, check_gid_index, JOB)                      \
	ROW("nccl-ib-disabled", NOTE, check_ib_disable, JOB)                   \
	ROW("locked-memory", FAULT, check_limit, JOB)                          \
	ROW("gpu-numbering", FAULT, check_numbering, JOB)                      \
	ROW("other-kind", FAULT, check_expected, NOTHING)

#define DECLARE_CHECK(id, severity, run, needs) void run(struct audit *audit);
CHECKS(DECLARE_CHECK)

/* Reads the node and runs the checks. */
void audit_run(struct audit *audit, struct invocation *invocation);
void audit_free(struct audit *audit);

/* Exits unless each id of --ignore is one that check can find. */
void check_ignored_ids(const struct options *options);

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
void in_force_print(const json_t *in_force);

void print_metrics(const struct audit *audit);

/* Exits unless --timeout is absent or sound. */
double runtime_timeout(const struct options *options);

#endif
