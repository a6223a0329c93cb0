/* SPDX-License-Identifier: BSD-2-Clause */
/* What a node tells of itself, and which pairs of NICs are tried. */
#ifndef NICAFF_UTIL_REACH_NODE_H
#define NICAFF_UTIL_REACH_NODE_H

#include <rdma/fabric.h>

#include "model/nic.h"
#include "reach/meeting.h"

#define MAX_RAILS 128

/* The nodes form a ring.  In a ring of two, each has only a next one. */
enum side {
	SIDE_SELF,
	SIDE_NEXT,
	SIDE_PREVIOUS,
	SIDE_COUNT,
};

/* A pair that fails takes seconds, so those that tell most are tried first. */
enum stage {
	STAGE_RAIL,	 /* the same rail, on a neighbour */
	STAGE_NEXT_RAIL, /* the rail before or after */
	STAGE_ANY_RAIL,
	STAGE_NEVER, /* a NIC and itself, or one without an endpoint */
};

/* The largest message that has come; as a digit, since it goes into JSON. */
enum arrival {
	ARRIVED_NONE = '0',
	ARRIVED_SMALL,
	ARRIVED_LARGE,
};

struct node_nic {
	char name[NIC_NAME_SIZE];
	unsigned int mtu; /* 0 if unknown */
	uint8_t address[FI_NAME_MAX];
	size_t address_size; /* 0 if it has no endpoint */
	char error[96];	     /* why not */
};

/* Rail K joins every node's Kth NIC, in PCI order. */
struct node {
	char name[NODE_NAME_SIZE];
	struct node_nic *nics;
	size_t rails;
	struct node *sides[SIDE_COUNT]; /* NULL where there is none */
	char *arrivals;			/* by node_pair(); NULL until probed */
};

/* One direction: from a NIC of the node on some side, to one of this node. */
struct pair {
	enum side side;
	size_t from, to;
};

size_t node_pair_count(const struct node *node);
struct pair node_pair(const struct node *node, size_t index);
size_t node_pair_index(const struct node *node, struct pair pair);
enum stage node_pair_stage(const struct node *node, struct pair pair);

/* The name and the NICs. */
json_t *node_to_json(const struct node *node);

/* These return false for a damaged value.  The caller frees the node anyway. */
bool node_from_json(struct node *node, json_t *value);
bool node_set_arrivals(struct node *node, const char *digits);

void node_free(struct node *node);

#endif
