/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * From settings to a ranking.  The plugin, the library and the command all go
 * through here, so they cannot disagree.  The owner does the locking.
 */
#ifndef NICAFF_CONTEXT_H
#define NICAFF_CONTEXT_H

#include "policy/policy.h"
#include "settings.h"

#define NO_RDMA_DEVICE                                                         \
	"there is no RDMA device in /sys/class/infiniband; load the NICs' "    \
	"driver"

struct context {
	struct settings settings;
	struct report report;
	struct node node;
	struct map map;	      /* read if map.path is set */
	bool wants_distances; /* even under a policy that needs none */
};

void context_free(struct context *context);

/* Makes the next call read the NICs again. */
void context_rescan(struct context *context);

/* Reads the parts of the node that it lacks.  Returns 0 or -FI_ENOMEM. */
int context_gather(struct context *context, unsigned int parts);

/* Lets the settings overrule the NICs; context_gather() does so itself. */
void context_override(const struct context *context, struct node *node,
		      struct report *report);

/* The policy that is set, else none; NULL after a report of a bad one. */
const struct policy *context_policy(struct context *context);

/* The same, but auto in place of a policy that ranks nothing. */
const struct policy *context_ranking_policy(struct context *context);

/* Whether the plugin would rank; reports a setting that is missing for it. */
bool context_can_rank(struct context *context, const struct policy *policy);

/* The device that is set, else gpu:rank. */
const char *context_target(const struct context *context);

/* 0 if the limit is unset or, with a report, bad. */
size_t context_limit(struct context *context);

/*
 * The functions below return 0, -FI_ENOMEM, or after a report of the cause:
 *   -FI_EINVAL   a garbled target, or a missing or unreadable map
 *   -FI_ENODEV   the node has no such device
 *   -FI_ENODATA  the policy has no NIC for it
 *   -FI_ENOSYS   the policy needs hwloc
 */

/* Reads all that the policy needs, whatever the target. */
int context_prepare(struct context *context, const struct policy *policy);

/* NULL text means context_target(). */
int context_resolve(struct context *context, const char *text,
		    struct target *target);

/* Ranks the NICs of node, which is the prepared context's or a view of it. */
int context_decide(struct context *context, const struct policy *policy,
		   const struct node *node, const struct target *target,
		   struct ranking *ranking);

/* The three steps above.  On success the caller frees the ranking. */
int context_rank(struct context *context, const struct policy *policy,
		 const char *target, struct ranking *ranking);

/* A report's emit function: "nicaff: HOST: line", once for the whole node. */
void warn_on_stderr(void *arg, enum report_level level, const char *line);

#endif
