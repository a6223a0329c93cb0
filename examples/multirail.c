/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Sends a buffer over one RDMA NIC, or striped over several by their speed.
 *
 *   cc -o multirail multirail.c $(pkg-config --cflags --libs nicaff)
 *   ./multirail                       the server; prints its ADDRESS and PORT
 *   ./multirail ADDRESS PORT [RAILS]  the client; one rail unless it asks
 *
 * Each side takes the NICs nearest to FI_VERBS_AFFINITY_DEVICE, by default
 * gpu:rank, and opens a rail only when the transfer needs it.  The two sides'
 * Nth rails must reach each other, and the hosts must share a byte order.
 * On Soft-RoCE, whose completion queues are short, set FI_UNIVERSE_SIZE=16.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <nicaff.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#define MAX_RAILS 8
#define DATA_SIZE (6 << 20)
#define TIMEOUT_SECONDS 120

/* Returns a failed call's error, and says which call it was. */
#define TRY(call)                                                              \
	do {                                                                   \
		int error = (int) (call);                                      \
		if (error < 0) {                                               \
			fprintf(stderr, "%s: %s\n", #call,                     \
				fi_strerror(-error));                          \
			return error;                                          \
		}                                                              \
	} while (0)

struct rail {
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_av *av;
	struct fid_cq *cq;
	struct fid_ep *ep;
	fi_addr_t peer;
};

/* The rails that one side has open, as it tells the other. */
struct offer {
	uint64_t count;
	uint64_t speeds[MAX_RAILS]; /* bit/s */
	struct sockaddr_in addresses[MAX_RAILS];
};

/* Holds the buffers too: they must outlive the endpoints, even on failure. */
struct session {
	struct nicaff *nicaff;
	struct fi_info *list;
	struct fi_info *entries[MAX_RAILS]; /* within list, best first */
	size_t entry_count;
	struct rail rails[MAX_RAILS];
	size_t pending;	 /* sends and receives that have not completed */
	time_t deadline; /* 0 for none */
	struct offer ours, theirs;
	uint32_t *data;
	uint32_t wrong_words;
};

enum direction {
	SEND,
	RECEIVE
};

static const char *nic_name(const struct session *s, size_t rail)
{
	return s->entries[rail]->nic->device_attr->name;
}

/* Chooses the rails, and opens none of them. */
static int find_rails(struct session *s)
{
	struct fi_info *hints = fi_allocinfo();
	int ret = -FI_ENOMEM;

	if (hints &&
	    (hints->fabric_attr->prov_name = strdup("verbs;ofi_rxm"))) {
		hints->caps = FI_MSG;
		hints->addr_format = FI_SOCKADDR_IN;
		hints->ep_attr->type = FI_EP_RDM;
		/* Without FI_MR_LOCAL, the provider registers our buffers. */
		hints->domain_attr->mr_mode =
			FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
		ret = fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints,
				 &s->list);
	}
	fi_freeinfo(hints);
	if (ret) {
		fprintf(stderr, "no verbs NIC with an IPv4 address: %s\n",
			fi_strerror(-ret));
		return ret;
	}

	TRY(nicaff_open(&s->nicaff));
	TRY(ret = nicaff_rails(s->nicaff, NULL, s->list, s->entries,
			       MAX_RAILS));
	s->entry_count = (size_t) ret;
	if (!s->entry_count) {
		fprintf(stderr, "every NIC is down or excluded\n");
		return -FI_ENODEV;
	}
	return 0;
}

static int open_rail(struct rail *rail, struct fi_info *entry)
{
	struct fi_cq_attr cq_attr = {.format = FI_CQ_FORMAT_CONTEXT};
	struct fi_av_attr av_attr = {.type = FI_AV_TABLE, .count = 1};

	TRY(fi_fabric(entry->fabric_attr, &rail->fabric, NULL));
	TRY(fi_domain(rail->fabric, entry, &rail->domain, NULL));
	TRY(fi_av_open(rail->domain, &av_attr, &rail->av, NULL));
	TRY(fi_cq_open(rail->domain, &cq_attr, &rail->cq, NULL));
	TRY(fi_endpoint(rail->domain, entry, &rail->ep, NULL));
	TRY(fi_ep_bind(rail->ep, &rail->av->fid, 0));
	TRY(fi_ep_bind(rail->ep, &rail->cq->fid, FI_TRANSMIT | FI_RECV));
	TRY(fi_enable(rail->ep));
	return 0;
}

/* Opens further rails until there are as many as wanted, or no NIC is left. */
static int open_rails(struct session *s, size_t wanted)
{
	for (size_t i = s->ours.count; i < wanted && i < s->entry_count; i++) {
		size_t size = sizeof(s->ours.addresses[i]);

		TRY(open_rail(&s->rails[i], s->entries[i]));
		TRY(fi_getname(&s->rails[i].ep->fid, &s->ours.addresses[i],
			       &size));
		TRY(nicaff_speed(s->nicaff, nic_name(s, i),
				 &s->ours.speeds[i]));
		s->ours.count++;
	}
	return 0;
}

static int set_peer(struct rail *rail, const struct sockaddr_in *address)
{
	int ret = fi_av_insert(rail->av, address, 1, &rail->peer, 0, NULL);

	return ret == 0 ? -FI_EADDRNOTAVAIL : ret;
}

/* Polls every open rail: one that is not polled makes no progress. */
static int poll_rails(struct session *s)
{
	for (size_t i = 0; i < s->ours.count; i++) {
		struct fi_cq_err_entry failure = {0};
		struct fi_cq_entry done;
		ssize_t ret = fi_cq_read(s->rails[i].cq, &done, 1);

		if (ret == 1)
			s->pending--;
		else if (ret == -FI_EAVAIL &&
			 fi_cq_readerr(s->rails[i].cq, &failure, 0) == 1)
			return -abs(failure.err);
		else if (ret != -FI_EAGAIN)
			return (int) ret;
	}
	return s->deadline && time(NULL) > s->deadline ? -FI_ETIMEDOUT : 0;
}

static int post(struct session *s, struct rail *rail, enum direction direction,
		void *buf, size_t size)
{
	for (;;) {
		ssize_t ret = direction == SEND ?
				      fi_send(rail->ep, buf, size, NULL,
					      rail->peer, NULL) :
				      fi_recv(rail->ep, buf, size, NULL,
					      FI_ADDR_UNSPEC, NULL);

		if (!ret)
			s->pending++;
		if (ret != -FI_EAGAIN)
			return (int) ret;
		TRY(poll_rails(s));
	}
}

static int wait_for_all(struct session *s)
{
	while (s->pending)
		TRY(poll_rails(s));
	return 0;
}

/* Everything but the data goes over the first rail. */
static int control(struct session *s, enum direction direction, void *buf,
		   size_t size)
{
	TRY(post(s, &s->rails[0], direction, buf, size));
	return wait_for_all(s);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Both sides cut the data alike, since they know the same two offers. */
static int stripe(struct session *s, enum direction direction)
{
	size_t count = smaller(s->ours.count, s->theirs.count), offset = 0;
	uint64_t weights[MAX_RAILS], total = 0;

	/* A rail is as fast as its slower end.  Mb/s cannot overflow below. */
	for (size_t i = 0; i < count; i++) {
		uint64_t speed =
			smaller(s->ours.speeds[i], s->theirs.speeds[i]);

		weights[i] = speed < 1000000 ? 1 : speed / 1000000;
		total += weights[i];
	}
	for (size_t i = 0; i < count; i++) {
		size_t size = i + 1 < count ? DATA_SIZE * weights[i] / total :
					      DATA_SIZE - offset;

		if (direction == SEND && i > 0)
			TRY(set_peer(&s->rails[i], &s->theirs.addresses[i]));
		TRY(post(s, &s->rails[i], direction, (char *) s->data + offset,
			 size));
		printf("%s: %zu bytes, for %" PRIu64 " Mb/s\n", nic_name(s, i),
		       size, weights[i]);
		offset += size;
	}
	return wait_for_all(s);
}

static int run_client(struct session *s, const struct sockaddr_in *server,
		      size_t rails)
{
	for (uint32_t i = 0; i < DATA_SIZE / sizeof(*s->data); i++)
		s->data[i] = ~i;

	s->deadline = time(NULL) + TIMEOUT_SECONDS;
	TRY(set_peer(&s->rails[0], server));
	TRY(open_rails(s, rails));
	TRY(control(s, SEND, &s->ours, sizeof(s->ours)));
	TRY(control(s, RECEIVE, &s->theirs, sizeof(s->theirs)));
	TRY(stripe(s, SEND));
	return control(s, RECEIVE, &s->wrong_words, sizeof(s->wrong_words));
}

static int run_server(struct session *s)
{
	printf("%s %d\n", inet_ntoa(s->ours.addresses[0].sin_addr),
	       ntohs(s->ours.addresses[0].sin_port));
	fflush(stdout);
	TRY(control(s, RECEIVE, &s->theirs, sizeof(s->theirs)));

	s->deadline = time(NULL) + TIMEOUT_SECONDS;
	TRY(set_peer(&s->rails[0], &s->theirs.addresses[0]));
	TRY(open_rails(s, s->theirs.count));
	TRY(control(s, SEND, &s->ours, sizeof(s->ours)));
	TRY(stripe(s, RECEIVE));

	for (uint32_t i = 0; i < DATA_SIZE / sizeof(*s->data); i++)
		s->wrong_words += s->data[i] != ~i;
	return control(s, SEND, &s->wrong_words, sizeof(s->wrong_words));
}

static int open_session(struct session *s)
{
	s->data = calloc(1, DATA_SIZE);
	if (!s->data) {
		perror("calloc");
		return -FI_ENOMEM;
	}
	TRY(find_rails(s));
	return open_rails(s, 1);
}

/* A rail may be half open, so every one is looked at. */
static int close_session(struct session *s)
{
	for (struct rail *rail = s->rails; rail < s->rails + MAX_RAILS;
	     rail++) {
		if (rail->ep)
			TRY(fi_close(&rail->ep->fid));
		if (rail->cq)
			TRY(fi_close(&rail->cq->fid));
		if (rail->av)
			TRY(fi_close(&rail->av->fid));
		if (rail->domain)
			TRY(fi_close(&rail->domain->fid));
		if (rail->fabric)
			TRY(fi_close(&rail->fabric->fid));
	}
	fi_freeinfo(s->list);
	nicaff_close(s->nicaff);
	free(s->data);
	return 0;
}

/* Returns 0 unless the text is a number from 1 to max. */
static long parse_number(const char *text, long max)
{
	char *end;
	long number = strtol(text, &end, 10);

	return *end || number < 1 || number > max ? 0 : number;
}

int main(int argc, char **argv)
{
	struct sockaddr_in server = {.sin_family = AF_INET};
	long port = argc > 2 ? parse_number(argv[2], UINT16_MAX) : 0;
	long rails = argc > 3 ? parse_number(argv[3], MAX_RAILS) : 1;
	bool is_client = argc > 1;
	struct session s = {0};
	int ret;

	if (is_client && (argc > 4 || !port || !rails ||
			  inet_pton(AF_INET, argv[1], &server.sin_addr) != 1)) {
		fprintf(stderr, "usage: %s [ADDRESS PORT [RAILS, 1 to %d]]\n",
			argv[0], MAX_RAILS);
		return 2;
	}
	server.sin_port = htons((uint16_t) port);

	ret = open_session(&s);
	if (!ret)
		ret = is_client ? run_client(&s, &server, (size_t) rails) :
				  run_server(&s);
	if (!ret)
		printf("%d bytes checked, %" PRIu32 " wrong words\n", DATA_SIZE,
		       s.wrong_words);
	return close_session(&s) || ret || s.wrong_words ? EXIT_FAILURE :
							   EXIT_SUCCESS;
}
