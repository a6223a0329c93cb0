/* SPDX-License-Identifier: BSD-2-Clause */
/* Prints the ms of the first fi_getinfo() and the median of the rest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <rdma/fabric.h>

#define CALLS 22

static int by_value(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
	       (*(const double *) a < *(const double *) b);
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static int time_calls(const struct fi_info *hints)
{
	double ms[CALLS];

	for (int i = 0; i < CALLS; i++) {
		double start = now_ms();
		struct fi_info *info;

		if (fi_getinfo(FI_VERSION(1, 15), NULL, NULL, 0, hints, &info))
			return 1;
		ms[i] = now_ms() - start;
		fi_freeinfo(info);
	}
	qsort(ms + 1, CALLS - 1, sizeof(*ms), by_value);
	printf("%.3f %.4f\n", ms[0], ms[CALLS / 2]);
	return 0;
}

int main(void)
{
	struct fi_info *hints = fi_allocinfo();
	int ret;

	if (!hints)
		return 1;

	/* What an MPI library asks for. */
	hints->fabric_attr->prov_name = strdup("verbs;ofi_rxm");
	hints->ep_attr->type = FI_EP_RDM;
	hints->caps = FI_MSG | FI_TAGGED;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	ret = hints->fabric_attr->prov_name ? time_calls(hints) : 1;
	fi_freeinfo(hints);
	return ret;
}
