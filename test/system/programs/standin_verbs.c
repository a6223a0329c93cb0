/* SPDX-License-Identifier: BSD-2-Clause */
/* A libverbs-fi.so: verbs as a loadable provider, with the DGX-1's NICs. */
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_prov.h>

#ifndef NEEDS_HINTS
#define NEEDS_HINTS 0
#endif

static int getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info)
{
	static const char *const nics[] = {"mlx5_0", "mlx5_1", "mlx5_2",
					   "mlx5_3"};
	struct fi_info **head = info;

	(void) version, (void) node, (void) service, (void) flags;

	/* The layered providers ask for a type, and get nothing to build on. */
	if (hints && hints->ep_attr && hints->ep_attr->type)
		return -FI_ENODATA;

	/* A list that lacks a NIC makes the plugin ask again, without hints. */
	for (size_t i = NEEDS_HINTS; i < sizeof(nics) / sizeof(*nics); i++) {
		*info = fi_allocinfo();
		if (!*info)
			abort();
		(*info)->fabric_attr->name = strdup("loadable");
		(*info)->domain_attr->name = strdup(nics[i]);
		info = &(*info)->next;
	}

	/* As stock verbs does, it leaves the pointer to what it has freed. */
	if (NEEDS_HINTS && !hints) {
		fi_freeinfo(*head);
		return -FI_ENODATA;
	}
	return 0;
}

/* An error that the built-in provider never gives shows who was called. */
static int fabric(struct fi_fabric_attr *attr, struct fid_fabric **opened,
		  void *context)
{
	(void) attr, (void) opened, (void) context;
	return -FI_EREMOTEIO;
}

#define PROVIDER                                                               \
	{                                                                      \
		.version = VERSION, .fi_version = FI_VERSION(1, 17),           \
		.name = "verbs", .getinfo = getinfo, .fabric = fabric          \
	}

#ifndef VERSION
#define VERSION FI_VERSION(999, 0)
#endif

static struct fi_provider providers[] = {
	PROVIDER,
#ifdef TWIN
	PROVIDER,
#endif
};

struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
	return providers;
}
