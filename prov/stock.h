/* SPDX-License-Identifier: BSD-2-Clause */
/* Which provider to wrap, and how to register so as to hide it. */
#ifndef NICAFF_PROV_STOCK_H
#define NICAFF_PROV_STOCK_H

#include "scan.h"

struct obstacle {
	char cause[64];
	const char *remedy;
};

struct stock {
	struct obstacle obstacle; /* no remedy if there is none */
	uint32_t version;	  /* the lowest that hides it */
	uint32_t fi_version;

	/* NULL if its file is yet to be loaded: scan at the first call. */
	const struct fi_provider *provider;
};

/* For fi_prov_ini() to call.  own_file is the path by which we were loaded. */
struct stock stock_find(const char *name, const char *own_file);

/* Whether libfabric has a provider of that name beside ours. */
bool stock_has_registered(const char *name);

#endif
