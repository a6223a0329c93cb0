/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libfabric, opened only when it is needed.  A training image may have none,
 * and the constructors of the PSM libraries that it links take 200 ms.
 */
#ifndef NICAFF_UTIL_COMMON_LIBFABRIC_H
#define NICAFF_UTIL_COMMON_LIBFABRIC_H

#include <rdma/providers/fi_prov.h>

#include "common/commands.h"

/* What is not here is inline in libfabric's headers. */
struct libfabric {
	__typeof__(fi_version) *fi_version;
	__typeof__(fi_getinfo) *fi_getinfo;
	__typeof__(fi_dupinfo) *fi_dupinfo;
	__typeof__(fi_freeinfo) *fi_freeinfo;
	__typeof__(fi_fabric) *fi_fabric;
	__typeof__(fi_strerror) *fi_strerror;
	__typeof__(fi_tostr_r) *fi_tostr_r;
	__typeof__(fi_getparams) *fi_getparams;
	__typeof__(fi_freeparams) *fi_freeparams;
	__typeof__(fi_param_define) *fi_param_define;
	__typeof__(fi_param_get) *fi_param_get;
};

/*
 * Opens and starts it, once, and keeps its libraries' signal handlers out.
 * NULL if there is none, and libfabric_error() then has the loader's words.
 */
const struct libfabric *libfabric_open(void);
const char *libfabric_error(void);

/* It opens it, and is false where there is none. */
bool libfabric_has_plugin(const char *provider);

/* A setting_lookup that opens it, and without it asks the environment. */
const char *libfabric_lookup(const char *provider, enum setting setting);

/* That one if a libfabric.conf is seen to name a setting, else a quick one. */
setting_lookup *quickest_lookup(void);

/*
 * Whether a libfabric.conf in one of the usual places names such a variable.
 * Only libfabric knows its own place: the sysconfdir that it was built with.
 */
bool libfabric_conf_names(bool (*is_wanted)(struct span variable));

/*
 * For a snapshot_request: the NICs that a provider's own variables, such as
 * FI_VERBS_IFACE, hide.  It asks libfabric only if one is set.
 */
void mark_filtered_nics(struct reader *reader, void *unused);

#endif
