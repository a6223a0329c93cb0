/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A libfabric.so.1 with CANDIDATES verbs providers among near misses.  Its
 * fi_getinfo() loads the plugin, and returns what the plugin's provider does.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_log.h>
#include <rdma/providers/fi_prov.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifndef CANDIDATES
#define CANDIDATES 1
#endif
#ifndef API
#define API FI_VERSION(1, 17)
#endif

static int right(uint32_t version, const char *node, const char *service,
		 uint64_t flags, const struct fi_info *hints,
		 struct fi_info **info)
{
	return -FI_EREMOTEIO;
}

static int wrong(uint32_t version, const char *node, const char *service,
		 uint64_t flags, const struct fi_info *hints,
		 struct fi_info **info)
{
	abort();
}

static int fabric(struct fi_fabric_attr *attr, struct fid_fabric **opened,
		  void *context)
{
	abort();
}

static char data[8];

struct fi_provider providers[] = {
	{1, API, {{0}}, "verbs2", wrong, fabric, NULL},
	{1, API, {{0}}, NULL, wrong, fabric, NULL},
	{1, API, {{0}}, (const char *) 8, wrong, fabric, NULL},
	{1, API + 1, {{0}}, "verbs", wrong, fabric, NULL},
	{1, API, {{0}}, "verbs", wrong, NULL, NULL},
	{1, API, {{0}}, "verbs", (void *) data, fabric, NULL},
	{1, API, {{0}}, "verbs", wrong, fabric, abort},
	{1, API, {{0}}, CANDIDATES > 1 ? "verbs" : "udp", wrong, fabric, NULL},
	{1, API, {{0}}, CANDIDATES > 0 ? "verbs" : "tcp", right, fabric, NULL},
};

int fi_getinfo(uint32_t version, const char *node, const char *service,
	       uint64_t flags, const struct fi_info *hints,
	       struct fi_info **info)
{
	const char *path = getenv("STANDIN_PLUGIN");
	void *plugin = path ? dlopen(path, RTLD_NOW) : NULL;
	struct fi_provider *(*start)(void), *provider;

	if (!plugin) {
		fprintf(stderr, "%s\n", dlerror());
		abort();
	}
	start = dlsym(plugin, "fi_prov_ini");
	provider = start();
	if (!provider)
		return -FI_ENODATA;
	return provider->getinfo(version, node, service, flags, hints, info);
}

uint32_t fi_version(void)
{
	return API;
}

char *fi_tostr_r(char *buf, size_t len, const void *data, enum fi_type datatype)
{
	return buf;
}

void fi_freeinfo(struct fi_info *info)
{
}

int fi_param_define(const struct fi_provider *provider, const char *param_name,
		    enum fi_param_type type, const char *help_string_fmt, ...)
{
	return 0;
}

int fi_param_get(struct fi_provider *provider, const char *param_name,
		 void *value)
{
	*(char **) value = getenv("FI_VERBS_NIC_AFFINITY_POLICY");
	return 0;
}

int fi_log_enabled(const struct fi_provider *prov, enum fi_log_level level,
		   enum fi_log_subsys subsys)
{
	return 0;
}

void fi_log(const struct fi_provider *prov, enum fi_log_level level,
	    enum fi_log_subsys subsys, const char *func, int line,
	    const char *fmt, ...)
{
}
