/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libnicaff: which RDMA NIC is nearest to a GPU or to this process, and how
 * fast it really is.  See nicaff(3).
 *
 * Functions that return int give a negative FI_E* code on failure.  A target is
 * a PCI address, "gpu:N", "gpu:rank", "GPU-UUID" or "cpu"; NULL means
 * FI_VERBS_AFFINITY_DEVICE, else "gpu:rank".
 */
#ifndef NICAFF_H
#define NICAFF_H

#include <stddef.h>
#include <stdint.h>
#include <rdma/fi_errno.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fi_info;

/* Any number may exist, and any thread may use each. */
struct nicaff;

enum nicaff_distance {
	NICAFF_SAME_SWITCH,
	NICAFF_SAME_HOST_BRIDGE,
	NICAFF_SAME_NUMA_NODE,
	NICAFF_SAME_PACKAGE,
	NICAFF_SAME_MACHINE,
	NICAFF_DISTANCE_UNKNOWN
};

/* Only the library allocates these, so later releases may add fields. */
struct nicaff_nic {
	struct nicaff_nic *next;
	const char *name;
	const char *pci; /* NULL for a NIC with no PCI function */
	const char *reason;
	uint64_t speed; /* bit/s; 0 if unknown */
	enum nicaff_distance distance;
	int port;
	int usable;  /* 0 if down, excluded or withheld from this process */
	int own;     /* 1 for the target's own NICs, which come first */
	int network; /* 1 if it is usable and on the job's network */
};

/* Reads nothing yet.  Closing NULL is allowed. */
int nicaff_open(struct nicaff **ctx);
void nicaff_close(struct nicaff *ctx);

/* Gives one of the FI_VERBS_* variables a value, for this context alone. */
int nicaff_set(struct nicaff *ctx, const char *variable, const char *value);

/* "verbs", "efa" or "cxi"; with NULL, as at first, the machine decides. */
int nicaff_set_provider(struct nicaff *ctx, const char *provider);

/*
 * Sends warnings to a function, or with NULL nowhere, in place of standard
 * error.  The function must not call the library.
 */
void nicaff_set_log(struct nicaff *ctx,
		    void (*warn)(void *arg, const char *line), void *arg);

/* Makes the next call read the NICs, their state and their speed again. */
void nicaff_rescan(struct nicaff *ctx);

/* Every NIC, best first.  The caller owns *nics; it may outlive ctx. */
int nicaff_rank(struct nicaff *ctx, const char *target,
		struct nicaff_nic **nics);
void nicaff_free(struct nicaff_nic *nics);

/* Relinks the caller's list, best NIC first.  On failure it is unchanged. */
int nicaff_reorder(struct nicaff *ctx, const char *target,
		   struct fi_info **list);

/*
 * Points rails at up to max entries of the list, best first: one for each
 * physical NIC of the job's network, and all of one kind.  Returns how many.
 * The list is unchanged, and still owns them.
 */
int nicaff_rails(struct nicaff *ctx, const char *target, struct fi_info *list,
		 struct fi_info **rails, size_t max);

/* In bit/s, by RDMA name, interface name or PCI address. */
int nicaff_speed(struct nicaff *ctx, const char *nic, uint64_t *speed);

#ifdef __cplusplus
}
#endif

#endif
