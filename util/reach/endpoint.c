/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "common/libfabric.h"
#include "reach/endpoint.h"

struct fi_info *endpoint_offers(const char *provider)
{
	const struct libfabric *libfabric = libfabric_open();
	struct fi_info *hints = need_memory(libfabric->fi_dupinfo(NULL));
	struct fi_info *offers;

	hints->caps = FI_MSG;
	hints->mode = FI_CONTEXT | FI_CONTEXT2;
	hints->ep_attr->type = FI_EP_RDM;
	hints->domain_attr->threading = FI_THREAD_DOMAIN;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY |
				      FI_MR_ENDPOINT;
	hints->fabric_attr->prov_name = need_memory(strdup(provider));
	if (libfabric->fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints,
				  &offers))
		offers = NULL;
	libfabric->fi_freeinfo(hints);
	return offers;
}

static void *descriptor_of(const struct endpoint *endpoint)
{
	return endpoint->mr ? fi_mr_desc(endpoint->mr) : NULL;
}

static int post_receive(struct endpoint *endpoint, struct buffer *buffer)
{
	return (int) fi_recv(endpoint->ep, &buffer->header, LARGE_MESSAGE_SIZE,
			     descriptor_of(endpoint), FI_ADDR_UNSPEC,
			     &buffer->context);
}

static bool passes(int ret, const char *call, struct node_nic *nic)
{
	if (ret)
		snprintf(nic->error, sizeof(nic->error), "%s: %s", call,
			 libfabric_open()->fi_strerror(-ret));
	return !ret;
}

#define TRY(nic, call, ...) passes(call(__VA_ARGS__), #call, nic)

void endpoint_open(struct endpoint *endpoint, struct fi_info *offer,
		   struct node_nic *nic)
{
	struct fi_cq_attr cq_attr = {.format = FI_CQ_FORMAT_MSG};
	struct fi_av_attr av_attr = {.type = FI_AV_UNSPEC};
	size_t size = sizeof(nic->address);
	struct endpoint *e = endpoint;
	bool ok;

	ok = passes(libfabric_open()->fi_fabric(offer->fabric_attr, &e->fabric,
						NULL),
		    "fi_fabric", nic) &&
	     TRY(nic, fi_domain, e->fabric, offer, &e->domain, NULL) &&
	     TRY(nic, fi_av_open, e->domain, &av_attr, &e->av, NULL) &&
	     TRY(nic, fi_cq_open, e->domain, &cq_attr, &e->cq, NULL) &&
	     TRY(nic, fi_endpoint, e->domain, offer, &e->ep, NULL) &&
	     TRY(nic, fi_ep_bind, e->ep, &e->av->fid, 0) &&
	     TRY(nic, fi_ep_bind, e->ep, &e->cq->fid, FI_SEND | FI_RECV) &&
	     TRY(nic, fi_enable, e->ep);
	if (ok && (offer->domain_attr->mr_mode & FI_MR_LOCAL))
		ok = TRY(nic, fi_mr_reg, e->domain, &e->buffers,
			 sizeof(e->buffers), FI_SEND | FI_RECV, 0, 0, 0, &e->mr,
			 NULL);
	for (size_t i = 0; ok && i < RECEIVE_BUFFERS; i++)
		ok = passes(post_receive(e, &e->buffers.in[i]), "fi_recv", nic);
	if (ok && TRY(nic, fi_getname, &e->ep->fid, nic->address, &size))
		nic->address_size = size;
}

void endpoint_close(struct endpoint *endpoint)
{
	/* Each of these begins with its fid. */
	void *objects[] = {endpoint->ep, endpoint->mr,	   endpoint->cq,
			   endpoint->av, endpoint->domain, endpoint->fabric};

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		if (objects[i])
			fi_close(objects[i]);
}

int endpoint_add_peer(struct endpoint *endpoint, const struct node_nic *peer,
		      fi_addr_t *address)
{
	return fi_av_insert(endpoint->av, peer->address, 1, address, 0, NULL) ==
			       1 ?
		       0 :
		       -FI_EADDRNOTAVAIL;
}

int endpoint_send(struct endpoint *endpoint, fi_addr_t address, size_t size,
		  struct fi_context2 *context)
{
	return (int) fi_send(endpoint->ep, &endpoint->buffers.out.header, size,
			     descriptor_of(endpoint), address, context);
}

/* The receiver judges a pair, so the completions of sends are dropped. */
size_t endpoint_receive(struct endpoint *endpoint, struct header *header)
{
	for (;;) {
		struct fi_cq_err_entry error = {0};
		struct fi_cq_msg_entry entry;
		ssize_t ret = fi_cq_read(endpoint->cq, &entry, 1);

		if (ret == -FI_EAVAIL &&
		    fi_cq_readerr(endpoint->cq, &error, 0) == 1) {
			if ((error.flags & FI_RECV) && error.op_context)
				post_receive(endpoint, error.op_context);
			return 0;
		}
		if (ret != 1)
			return 0;
		if (entry.flags & FI_RECV) {
			struct buffer *buffer = entry.op_context;

			*header = buffer->header;
			post_receive(endpoint, buffer);
			return entry.len;
		}
	}
}
