/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * probe [CALLS [PROVIDER]]: times the first fi_getinfo() of a process, and the
 * median of CALLS more.  Each line of input asks for another such median.
 * It calls through middleware_getinfo() if a preloaded library has that.
 * test/bench/bench reads what it prints.
 */
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fabric.h>

#include "base/array.h"
#include "clock.h"

#define MAX_CALLS 501

static __typeof__(fi_getinfo) *getinfo = fi_getinfo;

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *) a, *(const double *) b);
}

static double time_call(const struct fi_info *hints)
{
	double start = now_ms(), elapsed;
	struct fi_info *list;

	if (getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &list)) {
		fputs("probe: fi_getinfo() found nothing\n", stderr);
		exit(EXIT_FAILURE);
	}
	elapsed = now_ms() - start;
	fi_freeinfo(list);
	return elapsed;
}

static double median_call(const struct fi_info *hints, size_t calls)
{
	double times[MAX_CALLS];

	for (size_t i = 0; i < calls; i++)
		times[i] = time_call(hints);
	qsort(times, calls, sizeof(times[0]), by_value);
	return times[calls / 2];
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
	size_t calls = argc > 1 ? strtoul(argv[1], NULL, 10) : MAX_CALLS;
	void *middleware = dlsym(RTLD_DEFAULT, "middleware_getinfo");
	struct mallinfo2 heap;
	char request[16];
	long resident;
	double first;

	if (!hints || !calls || calls > MAX_CALLS)
		return EXIT_FAILURE;
	if (middleware)
		memcpy(&getinfo, &middleware, sizeof(getinfo));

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
	printf("first=%f repeated=%f heap=%zu resident=%ld\n", first,
	       median_call(hints, calls), heap.uordblks + heap.hblkhd,
	       resident);
	while (!fflush(stdout) && fgets(request, sizeof(request), stdin))
		printf("repeated=%f\n", median_call(hints, calls));

	fi_freeinfo(hints);
	return EXIT_SUCCESS;
}
