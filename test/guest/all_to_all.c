/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * One rank of a job that takes the first entry of fi_getinfo(), as most do,
 * and sends to every other rank.  The ranks swap addresses through files in
 * the current folder.  Prints "RANK NIC" once all its messages have passed.
 *
 * Usage: all_to_all RANK SECONDS
 */
#include <err.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RANKS 4
#define MESSAGE_SIZE 32768
#define POLL_MICROSECONDS 20000

#define CHECK(call) check((call), #call)

static int rank;
static struct fid_av *av;
static struct fid_cq *cq;
static struct fid_ep *ep;
static char messages[RANKS][MESSAGE_SIZE];

static ssize_t check(ssize_t ret, const char *call)
{
	if (ret < 0 && ret != -FI_EAGAIN)
		errx(1, "rank %d: %s: %s", rank, call, fi_strerror((int) -ret));
	return ret;
}

static const char *open_first_entry(void)
{
	struct fi_info *hints = fi_allocinfo(), *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;

	hints->caps = FI_TAGGED;
	hints->ep_attr->type = FI_EP_RDM;
	hints->domain_attr->mr_mode =
		FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	CHECK(fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &info));
	CHECK(fi_fabric(info->fabric_attr, &fabric, NULL));
	CHECK(fi_domain(fabric, info, &domain, NULL));
	CHECK(fi_av_open(domain, &(struct fi_av_attr){0}, &av, NULL));
	CHECK(fi_cq_open(domain, &(struct fi_cq_attr){0}, &cq, NULL));
	CHECK(fi_endpoint(domain, info, &ep, NULL));
	CHECK(fi_ep_bind(ep, &av->fid, 0));
	CHECK(fi_ep_bind(ep, &cq->fid, FI_SEND | FI_RECV));
	CHECK(fi_enable(ep));
	return info->domain_attr->name;
}

/* Gives the number of completions, which is 0 or 1. */
static int progress(void)
{
	struct fi_cq_entry entry;

	if (CHECK(fi_cq_read(cq, &entry, 1)) == 1)
		return 1;
	usleep(POLL_MICROSECONDS);
	return 0;
}

/* Gives every rank each rank's item.  A peer may still need our progress. */
static void all_gather(const char *step, void *items, size_t size)
{
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), "%s%d", step, rank);
	file = fopen(path, "w");
	if (!file || !fwrite((char *) items + rank * size, size, 1, file) ||
	    fclose(file))
		err(1, "%s", path);

	for (int peer = 0; peer < RANKS; progress()) {
		snprintf(path, sizeof(path), "%s%d", step, peer);
		file = fopen(path, "r");
		if (!file)
			continue;
		if (fread((char *) items + peer * size, size, 1, file))
			peer++;
		fclose(file);
	}
}

static void exchange(int seconds)
{
	char addresses[RANKS][FI_NAME_MAX] = {0};
	size_t size = sizeof(addresses[0]);
	int pending = 2 * (RANKS - 1), step = 1;
	fi_addr_t peers[RANKS];
	time_t deadline;

	memset(messages[rank], 'a' + rank, MESSAGE_SIZE);
	CHECK(fi_getname(&ep->fid, addresses[rank], &size));
	all_gather("address", addresses, sizeof(addresses[0]));
	for (int peer = 0; peer < RANKS; peer++) {
		CHECK(fi_av_insert(av, addresses[peer], 1, &peers[peer], 0,
				   NULL));
		if (peer != rank)
			CHECK(fi_trecv(ep, messages[peer], MESSAGE_SIZE, NULL,
				       FI_ADDR_UNSPEC, peer, 0, NULL));
	}

	for (deadline = time(NULL) + seconds; pending; pending -= progress()) {
		if (time(NULL) > deadline)
			errx(1, "rank %d: timed out", rank);
		if (step < RANKS &&
		    !CHECK(fi_tsend(ep, messages[rank], MESSAGE_SIZE, NULL,
				    peers[(rank + step) % RANKS], rank, NULL)))
			step++;
	}
	for (int peer = 0; peer < RANKS; peer++)
		if (messages[peer][MESSAGE_SIZE - 1] != 'a' + peer)
			errx(1, "rank %d: wrong data from %d", rank, peer);
}

int main(int argc, char **argv)
{
	char done[RANKS] = {0};
	const char *nic;
	int seconds;

	if (argc != 3)
		errx(2, "usage: all_to_all RANK SECONDS");
	rank = (int) strtol(argv[1], NULL, 10);
	seconds = (int) strtol(argv[2], NULL, 10);

	nic = open_first_entry();
	exchange(seconds);
	/* A rank that has failed never comes. */
	alarm(seconds);
	all_gather("done", done, sizeof(done[0]));
	printf("%d %s\n", rank, nic);
	return 0;
}
