/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * probe [CALLS [PROVIDER]]: times the first fi_getinfo() of a process, and the
 * median of CALLS more.  test/bench/bench reads what it prints.
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fabric.h>

#include "base/array.h"
#include "clock.h"

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *) a, *(const double *) b);
}

static double time_call(const struct fi_info *hints)
{
	double start = now_ms(), elapsed;
	struct fi_info *list;

	if (fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &list)) {
		fputs("probe: fi_getinfo() found nothing\n", stderr);
		exit(EXIT_FAILURE);
	}
	elapsed = now_ms() - start;
	fi_freeinfo(list);
	return elapsed;
}

static long resident_bytes(void)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	char line[128];

	if (!statm || !fgets(line, sizeof(line), statm))
		exit(EXIT_FAILURE);
	fclose(statm);
	return strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

int main(int argc, char **argv)
{
	struct fi_info *hints = fi_allocinfo();
	double first, later[501];
	size_t calls =
		argc > 1 ? strtoul(argv[1], NULL, 10) : ARRAY_SIZE(later);
	struct mallinfo2 heap;
	long resident;

	if (!hints || !calls || calls > ARRAY_SIZE(later))
		return EXIT_FAILURE;

	/* What an MPI library asks for. */
	hints->fabric_attr->prov_name =
		strdup(argc > 2 ? argv[2] : "verbs;ofi_rxm");
	hints->ep_attr->type = FI_EP_RDM;
	hints->caps = FI_MSG | FI_TAGGED;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;

	first = time_call(hints);
	heap = mallinfo2();
	resident = resident_bytes();
	for (size_t i = 0; i < calls; i++)
		later[i] = time_call(hints);
	qsort(later, calls, sizeof(later[0]), by_value);
	fi_freeinfo(hints);

	printf("first=%f repeated=%f heap=%zu resident=%ld\n", first,
	       later[calls / 2], heap.uordblks + heap.hblkhd, resident);
	return EXIT_SUCCESS;
}
