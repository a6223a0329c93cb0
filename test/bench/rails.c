/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * rails: times a process's first test of the rails, over all its NICs, and
 * warns unless they connect.  test/bench/bench reads what it prints.
 */
#include <stdio.h>

#include "clock.h"
#include "read/net/routes.h"
#include "read/read.h"

int main(void)
{
	const struct read_request request = {.kind = nic_kind_find(NULL),
					     .parts = PART_NETWORKS};
	struct machine machine = {0};
	struct reader reader = {.machine = &machine};
	const struct nic **nics;
	struct rails rails;
	double start;

	read_machine(&reader, &request);
	nics = calloc(machine.nic_count, sizeof(struct nic *));
	if (!nics)
		return EXIT_FAILURE;
	for (size_t i = 0; i < machine.nic_count; i++)
		nics[i] = &machine.nics[i];

	start = now_ms();
	rails = read_rails(&reader, nics, machine.nic_count);
	printf("rails=%f\n", now_ms() - start);

	/* NICs without addresses would pass, with nothing asked. */
	if (rails.state != RAILS_CONNECTED || !machine.nics->source.ifindex)
		fputs("rails: the NICs do not connect\n", stderr);
	free(nics);
	machine_free(&machine);
	return EXIT_SUCCESS;
}
