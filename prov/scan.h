/* SPDX-License-Identifier: BSD-2-Clause */
/* Finding a provider in memory: no public call of libfabric returns one. */
#ifndef NICAFF_PROV_SCAN_H
#define NICAFF_PROV_SCAN_H

#include <stdbool.h>
#include <rdma/providers/fi_prov.h>

#define PLUGIN_FILE_SUFFIX "-affinity-fi.so"

struct scan {
	const struct fi_provider *provider; /* the one that the core prefers */
	bool loadable;
	bool ambiguous; /* some object has several of that name */
};

/* Looks in our libfabric and in the loaded providers.  It only reads. */
struct scan scan_for_provider(const char *name);

/* The same in one loaded file. */
struct scan scan_file_for_provider(const char *name, const char *file);

/* Whether it is named as a provider is; and is also none of ours. */
bool scan_is_providers_file(const char *path);
bool scan_is_others_file(const char *path);

/* Whether the code at caller is in the libfabric that our own calls reach. */
bool scan_is_our_libfabric(const void *caller);

#endif
