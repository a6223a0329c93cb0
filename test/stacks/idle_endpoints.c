/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Preloaded before the simulator's verbs, it lets ofi_rxm open endpoints that
 * carry nothing, so that a real MPI_Init() returns on a simulated node.
 */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/eventfd.h>
#include <infiniband/ib.h>
#include <rdma/rdma_cma.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */

/* The NIC of each completion queue, for mpi_init.c. */
const char *opened_nics[64];
size_t opened_count;

static int idle_fd(void)
{
	return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

static int no_event(void)
{
	errno = EAGAIN;
	return -1;
}

/* The sleep lets eight ranks that spin share two cores. */
static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	usleep(500);
	return 0;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	return 0;
}

static int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad_wr)
{
	return 0;
}

struct rdma_event_channel *rdma_create_event_channel(void)
{
	struct rdma_event_channel *channel = calloc(1, sizeof(*channel));

	channel->fd = idle_fd();
	return channel;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	close(channel->fd);
	free(channel);
}

int rdma_get_cm_event(struct rdma_event_channel *channel,
		      struct rdma_cm_event **event)
{
	return no_event();
}

int rdma_migrate_id(struct rdma_cm_id *id, struct rdma_event_channel *channel)
{
	id->channel = channel;
	return 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	struct sockaddr_ib *ib = (void *) &id->route.addr.src_storage;

	if (ib->sib_family == AF_IB)
		ib->sib_sid |= htobe64((uint16_t) getpid());
	else
		id->route.addr.src_sin.sin_port = (in_port_t) getpid();
	return 0;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int optname, void *optval,
		    size_t optlen)
{
	return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *channel = calloc(1, sizeof(*channel));

	channel->context = context;
	channel->fd = idle_fd();
	return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	close(channel->fd);
	free(channel);
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq,
		     void **cq_context)
{
	return no_event();
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
}

int ibv_get_async_event(struct ibv_context *context,
			struct ibv_async_event *event)
{
	return no_event();
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe,
			     void *cq_context, struct ibv_comp_channel *channel,
			     int comp_vector)
{
	struct ibv_cq *cq = calloc(1, sizeof(*cq));

	/* verbs probes each NIC with a queue of one entry. */
	if (cqe > 1 &&
	    opened_count < sizeof(opened_nics) / sizeof(*opened_nics))
		opened_nics[opened_count++] = context->device->name;
	if (context->async_fd <= 0)
		context->async_fd = idle_fd();
	context->ops.poll_cq = poll_cq;
	context->ops.req_notify_cq = req_notify_cq;
	context->ops.post_srq_recv = post_srq_recv;
	cq->context = context;
	cq->channel = channel;
	return cq;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd,
			       struct ibv_srq_init_attr *srq_init_attr)
{
	struct ibv_srq *srq = calloc(1, sizeof(*srq));

	srq->context = pd->context;
	return srq;
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
	free(srq);
	return 0;
}

/* NOLINTEND(misc-unused-parameters) */
