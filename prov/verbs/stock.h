/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding libfabric's own verbs provider, which no public call returns. */
#ifndef NICAFF_PROV_VERBS_STOCK_H
#define NICAFF_PROV_VERBS_STOCK_H

#include <stdbool.h>
#include <rdma/providers/fi_prov.h>

struct obstacle {
	const char *cause, *remedy;
};

struct stock {
	struct fi_provider *provider; /* NULL unless it is beyond doubt */
	bool loadable;		      /* so it registered before us */
	struct obstacle obstacle;     /* why there is no provider */
};

/* Whether the code at caller is in the libfabric that our own calls reach. */
bool stock_is_our_libfabric(const void *caller);

/* Looks in that libfabric and in a loaded libverbs-fi.so.  It only reads. */
struct stock stock_find(void);

#endif
