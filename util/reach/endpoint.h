/* SPDX-License-Identifier: BSD-2-Clause */
/* A reliable libfabric endpoint on one NIC, for messages of one fixed text. */
#ifndef NICAFF_UTIL_REACH_ENDPOINT_H
#define NICAFF_UTIL_REACH_ENDPOINT_H

#include "reach/reach.h"

/* Several packets at any MTU, yet one eager message for ofi_rxm. */
#define LARGE_MESSAGE_SIZE 16000
#define RECEIVE_BUFFERS 16

/* A small message is this alone. */
struct header {
	struct meeting_id token;
	char node[NODE_NAME_SIZE];
	uint8_t rail;
};

struct buffer {
	struct fi_context2 context;
	struct header header;
	char filler[LARGE_MESSAGE_SIZE - sizeof(struct header)];
};

struct endpoint {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	struct fid_cq *cq;
	struct fid_mr *mr;
	struct fid_ep *ep;
	struct {
		struct buffer out, in[RECEIVE_BUFFERS];
	} buffers;
};

/* What endpoint_open() can use, or NULL.  The caller frees the list. */
struct fi_info *endpoint_offers(const char *provider);

/* Fills in the NIC's address or its error.  The caller closes it either way. */
void endpoint_open(struct endpoint *endpoint, struct fi_info *offer,
		   struct node_nic *nic);
void endpoint_close(struct endpoint *endpoint);

/* These return 0 or a negative FI_E*. */
int endpoint_add_peer(struct endpoint *endpoint, const struct node_nic *peer,
		      fi_addr_t *address);

/* Sends the buffer out.  It may block for seconds if the peer is not there. */
int endpoint_send(struct endpoint *endpoint, fi_addr_t address, size_t size,
		  struct fi_context2 *context);

/* Drives the endpoint.  Returns the size of a message that has come, or 0. */
size_t endpoint_receive(struct endpoint *endpoint, struct header *header);

#endif
