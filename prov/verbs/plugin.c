/* SPDX-License-Identifier: BSD-2-Clause */
/* The provider that libfabric sees: stock verbs with its getinfo wrapped. */
#include <pthread.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_log.h>

#include "affinity.h"
#include "node/gather.h"
#include "params.h"
#include "stock.h"

/* From libfabric 2.2 on. */
#ifndef FI_RESCAN
#define FI_RESCAN (1ULL << 35)
#endif

/* An internal flag: its caller asks the stock provider, which we hide, too. */
#define GETINFO_HIDDEN (1ULL << 60)

static struct fi_provider provider = {.name = "verbs"};
static const struct fi_provider *stock;

/* The lock guards all below, and provider.version once it is registered. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct affinity affinity;
static bool changing; /* affinity is between two whole states */
static bool retired;  /* lists pass through untouched */

static void log_line(void *arg, enum report_level level, const char *line)
{
	if (level == REPORT_INFO)
		FI_INFO(&provider, FI_LOG_CORE, "nicaff: %s\n", line);
	else if (fi_log_enabled(&provider, FI_LOG_WARN, FI_LOG_CORE))
		FI_WARN(&provider, FI_LOG_CORE, "nicaff: %s\n", line);
	else
		warn_on_stderr(arg, level, line);
}

static const char *lookup(enum setting setting)
{
	return param_get(&provider, setting);
}

static void refresh(bool rescan, bool has_list)
{
	changing = true;
	if (rescan)
		affinity_rescan(&affinity);

	/* A machine without a verbs device is neither read nor warned about. */
	if (has_list) {
		affinity.context.report.emit = log_line;
		affinity.context.report.verbose =
			fi_log_enabled(&provider, FI_LOG_INFO, FI_LOG_CORE);
		affinity_decide(&affinity, lookup);
	}
	changing = false;
}

static int getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info)
{
	int ret = -FI_ENODATA, cancel_state;

	if (!(flags & GETINFO_HIDDEN))
		ret = stock->getinfo(version, node, service, flags, hints,
				     info);

	/* Reading a file is a cancellation point. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&lock);

	/* The core stamps it on each entry, and fi_fabric() needs stock's. */
	if (provider.version != stock->version)
		provider.version = stock->version;

	if (!retired && (flags & FI_RESCAN || !affinity.decided))
		refresh(flags & FI_RESCAN, !ret);
	if (!retired && !ret)
		affinity_apply(&affinity, hints, info);

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancel_state, &cancel_state);
	return ret;
}

/* A signal handler may call exit() on the thread that holds the lock. */
static void cleanup(void)
{
	if (pthread_mutex_trylock(&lock))
		return;
	if (!retired)
		affinity_free(&affinity);
	retired = true;
	pthread_mutex_unlock(&lock);
}

/*
 * Holding the lock across fork() could deadlock with the loader's, which hwloc
 * takes.  So a child that was forked in mid-change gives the state up instead.
 */
static void after_fork_in_child(void)
{
	pthread_mutex_init(&lock, NULL);
	retired |= changing;
}

/* Only someone who asked for an order needs to hear that there is none. */
static struct fi_provider *
decline(const struct policy *policy, const char *doubt,
	void (*emit)(void *arg, enum report_level level, const char *line))
{
	struct report report = {.emit = emit, .verbose = emit == log_line};
	bool missed = (!policy || policy->rank) && node_has_rdma_device();

	report_line(&report, missed ? REPORT_WARN_JOB : REPORT_INFO,
		    "not attached, so the NICs stay in stock order: %s", doubt);
	return NULL;
}

struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
	static bool asked;
	const struct policy *policy;
	struct stock found;

	/* Even a log call would start our libfabric inside the other one. */
	if (!stock_is_our_libfabric(__builtin_return_address(0)))
		return decline(
			policy_find(setting_from_environment(SETTING_POLICY)),
			"this program has a libfabric of its own; make it use "
			"the shared libfabric.so.1",
			warn_on_stderr);

	/* The same file may be on the provider path twice. */
	if (asked)
		return NULL;
	asked = true;

	param_define(&provider, SETTING_POLICY);
	policy = policy_find(lookup(SETTING_POLICY));
	if (policy == policy_find("off"))
		return NULL;
	found = stock_find();
	if (!found.provider)
		return decline(policy, found.doubt, log_line);
	if (pthread_atfork(NULL, NULL, after_fork_in_child))
		return decline(policy, "out of memory", log_line);

	/* fi_affinity takes the presence of these as the sign of attachment. */
	for (enum setting setting = SETTING_POLICY + 1; setting < SETTING_COUNT;
	     setting++)
		param_define(&provider, setting);

	/* Of two providers of one name and version, the first stays visible. */
	stock = found.provider;
	provider.version = stock->version + found.loadable;
	provider.fi_version = stock->fi_version;
	provider.getinfo = getinfo;
	provider.fabric = stock->fabric;
	provider.cleanup = cleanup;
	return &provider;
}
