/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Each NIC has a thread, since a send to a NIC that is out of reach blocks, and
 * must hold up neither the other rails nor the deadline.
 */
#include <pthread.h>
#include <rdma/fi_errno.h>
#include <stdatomic.h>
#include <time.h>

#include "common/libfabric.h"
#include "reach/endpoint.h"

#define POLL_NANOSECONDS 10000000

/* Of the time, what the rails get before other pairs may block their NICs. */
#define RAILS_SHARE (1.0 / 3)

static const size_t message_sizes[] = {sizeof(struct header),
				       LARGE_MESSAGE_SIZE};
#define MESSAGES ARRAY_SIZE(message_sizes)

/* Both directions between the two NICs of a pair. */
struct link {
	enum stage stage;
	fi_addr_t address;
	size_t sent; /* or MESSAGES after an error */
	struct fi_context2 contexts[MESSAGES];
	atomic_char arrival;
};

struct worker {
	struct probe *probe;
	size_t rail;
	struct endpoint endpoint;
	pthread_t thread;
	bool running;
};

struct probe {
	struct node *node;
	struct worker *workers; /* for each rail */
	struct link *links;	/* by node_pair() */
	atomic_int stage;
	atomic_bool closing;
};

struct probe *probe_open(struct node *node, const struct machine *machine,
			 const char *provider)
{
	struct probe *probe = need_memory(calloc(1, sizeof(*probe)));
	struct fi_info *offers = endpoint_offers(provider);

	probe->node = node;
	need_memory(ARRAY_NEW(probe->workers, node->rails));
	need_memory(ARRAY_NEW(probe->links, node_pair_count(node)));
	for (size_t rail = 0; rail < node->rails; rail++) {
		struct node_nic *nic = &node->nics[rail];
		const struct nic *wanted = machine_nic(machine, nic->name);
		struct fi_info *offer = offers;

		while (offer && entry_nic(machine, offer) != wanted)
			offer = offer->next;
		if (offer)
			endpoint_open(&probe->workers[rail].endpoint, offer,
				      nic);
		else
			snprintf(nic->error, sizeof(nic->error),
				 "libfabric does not list it");
	}
	libfabric_open()->fi_freeinfo(offers);
	return probe;
}

static struct link *link_of(const struct worker *worker, enum side side,
			    size_t rail)
{
	const struct probe *probe = worker->probe;

	return &probe->links[node_pair_index(
		probe->node, (struct pair){side, rail, worker->rail})];
}

static void note_arrival(struct worker *worker, const struct header *header,
			 size_t size)
{
	const struct header *own = &worker->endpoint.buffers.out.header;
	const struct node *node = worker->probe->node;

	if (size < sizeof(*header) || header->rail >= node->rails ||
	    memcmp(&header->token, &own->token, sizeof(own->token)) != 0)
		return;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct link *link = link_of(worker, side, header->rail);

		if (node->sides[side] && link->arrival != ARRIVED_LARGE &&
		    !strncmp(node->sides[side]->name, header->node,
			     sizeof(header->node)))
			link->arrival = size == LARGE_MESSAGE_SIZE ?
						ARRIVED_LARGE :
						ARRIVED_SMALL;
	}
}

static void receive_all(struct worker *worker)
{
	struct header header;
	size_t size;

	while ((size = endpoint_receive(&worker->endpoint, &header)))
		note_arrival(worker, &header, size);
}

/* An error ends the pair, as it would end a job. */
static void send_rest(struct worker *worker, struct link *link)
{
	int ret = 0;

	while (!ret && link->sent < MESSAGES && !worker->probe->closing) {
		ret = endpoint_send(&worker->endpoint, link->address,
				    message_sizes[link->sent],
				    &link->contexts[link->sent]);
		if (ret != -FI_EAGAIN)
			link->sent = ret ? MESSAGES : link->sent + 1;
		receive_all(worker);
	}
}

static void *serve(void *arg)
{
	struct worker *worker = arg;
	const struct probe *probe = worker->probe;
	struct link *links = link_of(worker, 0, 0);
	size_t count = SIDE_COUNT * probe->node->rails;

	while (!probe->closing) {
		for (int stage = 0; stage <= probe->stage; stage++)
			for (size_t i = 0; i < count; i++)
				if ((int) links[i].stage == stage)
					send_rest(worker, &links[i]);
		receive_all(worker);
		nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS},
			  NULL);
	}
	return NULL;
}

static void prepare_link(struct probe *probe, size_t index)
{
	const struct node *node = probe->node;
	struct pair pair = node_pair(node, index);
	struct link *link = &probe->links[index];
	const struct node_nic *peer;

	link->stage = node_pair_stage(node, pair);
	link->arrival = ARRIVED_NONE;
	if (link->stage == STAGE_NEVER)
		return;

	/* Addresses of two formats cannot connect. */
	peer = &node->sides[pair.side]->nics[pair.from];
	if (peer->address_size != node->nics[pair.to].address_size ||
	    endpoint_add_peer(&probe->workers[pair.to].endpoint, peer,
			      &link->address))
		link->sent = MESSAGES;
}

static void start_worker(struct probe *probe, size_t rail,
			 const struct meeting_id *token)
{
	struct worker *worker = &probe->workers[rail];
	struct header *header = &worker->endpoint.buffers.out.header;

	worker->probe = probe;
	worker->rail = rail;
	header->token = *token;
	header->rail = (uint8_t) rail;
	memcpy(header->node, probe->node->name, sizeof(header->node));
	need_resources(-pthread_create(&worker->thread, NULL, serve, worker));
	worker->running = true;
}

/* Returns whether every message up to that stage has come. */
static bool run_stage(struct probe *probe, enum stage stage,
		      const struct wait *wait)
{
	size_t pairs, passed;

	probe->stage = (int) stage;
	do {
		pairs = passed = 0;
		for (size_t i = 0; i < node_pair_count(probe->node); i++) {
			const struct link *link = &probe->links[i];

			if (link->stage > stage)
				continue;
			pairs++;
			passed += link->arrival == ARRIVED_LARGE;
		}
	} while (passed < pairs &&
		 wait_more(wait, "%zu of %zu pairs of NICs connect", passed,
			   pairs));
	return passed == pairs;
}

void probe_run(struct probe *probe, const struct meeting_id *token,
	       double seconds)
{
	struct wait rails = wait_start(RAILS_SHARE * seconds);
	struct wait whole = wait_start(seconds);
	struct node *node = probe->node;
	size_t count = node_pair_count(node);

	for (size_t i = 0; i < count; i++)
		prepare_link(probe, i);
	for (size_t rail = 0; rail < node->rails; rail++)
		if (node->nics[rail].address_size)
			start_worker(probe, rail, token);

	run_stage(probe, STAGE_RAIL, &rails);
	if (run_stage(probe, STAGE_NEXT_RAIL, &whole))
		run_stage(probe, STAGE_ANY_RAIL, &whole);

	need_memory(ARRAY_NEW(node->arrivals, count));
	for (size_t i = 0; i < count; i++)
		node->arrivals[i] = probe->links[i].arrival;
}

void probe_close(struct probe *probe)
{
	probe->closing = true;
	for (size_t rail = 0; rail < probe->node->rails; rail++) {
		struct worker *worker = &probe->workers[rail];

		if (worker->running)
			pthread_join(worker->thread, NULL);
		endpoint_close(&worker->endpoint);
	}
	free(probe->workers);
	free(probe->links);
	free(probe);
}
