/* SPDX-License-Identifier: BSD-2-Clause */
/* The provider that libfabric sees: stock verbs with its getinfo wrapped. */
#include <stdio.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_log.h>

#include "affinity.h"
#include "base/signals.h"
#include "config/params.h"
#include "policy/policy.h"
#include "stock.h"

/* From libfabric 2.2 on. */
#ifndef FI_RESCAN
#define FI_RESCAN (1ULL << 35)
#endif

/* An internal flag: its caller asks the stock provider, which we hide, too. */
#define GETINFO_HIDDEN (1ULL << 60)

static struct fi_provider provider = {.name = "verbs"};

static void write_info(const char *line)
{
	FI_INFO(&provider, FI_LOG_CORE, "nicaff: %s\n", line);
}

static void write_warning(const char *line)
{
	FI_WARN(&provider, FI_LOG_CORE, "nicaff: %s\n", line);
}

static bool logs_info(void)
{
	return fi_log_enabled(&provider, FI_LOG_INFO, FI_LOG_CORE);
}

static void log_info(const char *line)
{
	without_sigpipe(write_info, line);
}

static void log_warning(void *arg, const struct report *report)
{
	if (fi_log_enabled(&provider, FI_LOG_WARN, FI_LOG_CORE))
		without_sigpipe(write_warning, report_line(report).text);
	else
		say_on_stderr(arg, report);
}

static const char *lookup(enum setting setting)
{
	return param_get(&provider, setting);
}

static struct affinity affinity = {
	.cache = CACHE_INIT(lookup, CONFIG_FOR_PLUGIN, log_warning),
	.logs_info = logs_info,
	.log_info = log_info,
};

/* Lists then pass through untouched. */
static atomic_bool exiting;

/* The core stamps it on each entry, and fi_fabric() needs stock's. */
static void take_stocks_version(void)
{
	if (provider.version != affinity.stock->version)
		provider.version = affinity.stock->version;
}

static int getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int ret = -FI_ENODATA;

	pthread_once(&once, take_stocks_version);
	if (!(flags & GETINFO_HIDDEN))
		ret = affinity.stock->getinfo(version, node, service, flags,
					      hints, info);
	if (flags & FI_RESCAN)
		cache_expire(&affinity.cache);

	/* A machine without a verbs device is neither read nor warned about. */
	if (!ret && !exiting)
		affinity_apply(&affinity, node, hints, info);
	return ret;
}

static void cleanup(void)
{
	exiting = true;
	cache_free_at_exit(&affinity.cache);
}

static struct report not_attached(struct obstacle obstacle)
{
	struct report report = {.id = REPORT_NOT_ATTACHED,
				.remedy = obstacle.remedy};

	snprintf(report.cause, sizeof(report.cause),
		 "not attached, so the NICs stay in stock order: %s",
		 obstacle.cause);
	return report;
}

/* Only someone who asked for an order needs to hear that there is none. */
static bool will_be_missed(const char *policy_name)
{
	const struct policy *policy = policy_find(policy_name);

	return (!policy || policy->plan) && nic_kind_is_present(nic_kinds);
}

struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
	static bool asked;
	struct report report;
	struct stock found;

	/* Even a log call would start our libfabric inside the other one. */
	if (!stock_is_our_libfabric(__builtin_return_address(0))) {
		report = not_attached((struct obstacle){
			"this program has a libfabric of its own",
			"make it use the shared libfabric.so.1"});
		if (will_be_missed(setting_from_environment(SETTING_POLICY)))
			say_on_stderr(NULL, &report);
		return NULL;
	}

	/* The same file may be on the provider path twice. */
	if (asked)
		return NULL;
	asked = true;

	param_define(&provider, SETTING_POLICY);
	if (policy_find(lookup(SETTING_POLICY)) == policy_find("off"))
		return NULL;
	found = stock_find();
	if (!found.provider) {
		report = not_attached(found.obstacle);
		if (will_be_missed(lookup(SETTING_POLICY)))
			log_warning(NULL, &report);
		else
			log_info(report_line(&report).text);
		return NULL;
	}

	/* fi_affinity takes the presence of these as the sign of attachment. */
	for (enum setting setting = SETTING_POLICY + 1; setting < SETTING_COUNT;
	     setting++)
		param_define(&provider, setting);

	/* Of two providers of one name and version, the first stays visible. */
	affinity.stock = found.provider;
	provider.version = found.provider->version + found.loadable;
	provider.fi_version = found.provider->fi_version;
	provider.getinfo = getinfo;
	provider.fabric = found.provider->fabric;
	provider.cleanup = cleanup;
	return &provider;
}
