/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * An MPI program whose ranks send one at a time, so that a device's packet
 * counter can be laid to one rank.  Prints "RANK DEVICE PACKETS" for each rank
 * and RDMA device.
 */
#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband/"
#define MAX_DEVICES 16
#define MESSAGE_SIZE (1 << 20)

static unsigned char message[MESSAGE_SIZE];

static _Noreturn void fail(const char *what)
{
	fprintf(stderr, "take_turns: %s\n", what);
	MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	exit(EXIT_FAILURE);
}

static long read_counter(const char *path)
{
	FILE *file = fopen(path, "r");
	char text[32];

	if (!file || !fgets(text, sizeof(text), file))
		fail(path);
	fclose(file);
	return strtol(text, NULL, 10);
}

static void send_and_count(int rank, int receiver)
{
	long before[MAX_DEVICES];
	glob_t counters;

	if (glob(DEVICES "*/ports/1/hw_counters/sent_pkts", 0, NULL,
		 &counters) ||
	    counters.gl_pathc > MAX_DEVICES)
		fail("cannot list the packet counters");
	for (size_t i = 0; i < counters.gl_pathc; i++)
		before[i] = read_counter(counters.gl_pathv[i]);

	/* The empty answer shows that the whole message has left. */
	memset(message, rank + 1, sizeof(message));
	MPI_Send(message, MESSAGE_SIZE, MPI_BYTE, receiver, 0, MPI_COMM_WORLD);
	MPI_Recv(NULL, 0, MPI_BYTE, receiver, 0, MPI_COMM_WORLD,
		 MPI_STATUS_IGNORE);

	for (size_t i = 0; i < counters.gl_pathc; i++) {
		const char *device = counters.gl_pathv[i] + strlen(DEVICES);

		printf("%d %.*s %ld\n", rank, (int) strcspn(device, "/"),
		       device, read_counter(counters.gl_pathv[i]) - before[i]);
	}
	fflush(stdout);
	globfree(&counters);
}

static void receive_and_check(int sender)
{
	MPI_Recv(message, MESSAGE_SIZE, MPI_BYTE, sender, 0, MPI_COMM_WORLD,
		 MPI_STATUS_IGNORE);
	for (size_t i = 0; i < sizeof(message); i++)
		if (message[i] != sender + 1)
			fail("wrong data");
	MPI_Send(NULL, 0, MPI_BYTE, sender, 0, MPI_COMM_WORLD);
}

/* MPI's default error handler ends the job, so no call is checked. */
int main(int argc, char **argv)
{
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (int sender = 0; sender < size; sender++) {
		int receiver = (sender + 1) % size;

		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == sender)
			send_and_count(rank, receiver);
		else if (rank == receiver)
			receive_and_check(sender);
	}
	MPI_Finalize();
	return EXIT_SUCCESS;
}
