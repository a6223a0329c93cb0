/* SPDX-License-Identifier: BSD-2-Clause */
/* The providers that libfabric sees: stock ones with their getinfo wrapped. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "affinity.h"
#include "log.h"
#include "params.h"
#include "policy/plan.h"
#include "read/sysfs.h"
#include "stock.h"

/* From libfabric 2.2 on. */
#ifndef FI_RESCAN
#define FI_RESCAN (1ULL << 35)
#endif

/* An internal flag: its caller asks the stock provider, which we hide, too. */
#define GETINFO_HIDDEN (1ULL << 60)

/* One for each kind.  With no initialiser, no scan takes it for stock. */
static struct wrapper {
	struct affinity affinity;
	const struct fi_provider *foreseen; /* see struct stock */
} wrappers[NIC_KIND_COUNT];

static const char *lookup(const char *provider, enum setting setting)
{
	return param_get(&wrappers[nic_kind_find(provider) - nic_kinds]
				  .affinity.provider,
			 setting);
}

/* Only now have all providers been loaded and started.  NULL if ours failed. */
static const struct fi_provider *bind_stock(struct wrapper *wrapper)
{
	struct fi_provider *ours = &wrapper->affinity.provider;
	const struct fi_provider *stock = wrapper->affinity.stock;

	if (stock)
		return stock;
	stock = wrapper->foreseen ? wrapper->foreseen :
				    scan_for_provider(ours->name).provider;
	if (!stock || (nic_kind_find(ours->name)->opt_in &&
		       !stock_has_registered(ours->name)))
		return NULL;

	/* The core stamps it on each entry, and fi_fabric() needs stock's. */
	if (__atomic_load_n(&ours->version, __ATOMIC_RELAXED) != stock->version)
		__atomic_store_n(&ours->version, stock->version,
				 __ATOMIC_RELAXED);
	wrapper->affinity.stock = stock;
	return stock;
}

static int getinfo(struct wrapper *wrapper, uint32_t version, const char *node,
		   const char *service, uint64_t flags,
		   const struct fi_info *hints, struct fi_info **info)
{
	const struct fi_provider *stock = bind_stock(wrapper);
	int ret = -FI_ENODATA;

	exit_outlast(&wrapper->affinity.exit);
	if (stock && !(flags & GETINFO_HIDDEN))
		ret = stock->getinfo(version, node, service, flags, hints,
				     info);
	if (flags & FI_RESCAN)
		cache_expire(&wrapper->affinity.cache);

	/* A machine without such a NIC is neither read nor warned about. */
	if (!ret && *info)
		affinity_apply(&wrapper->affinity, node, hints, info);
	exit_outlast(&wrapper->affinity.exit);
	return ret;
}

static int fabric(struct wrapper *wrapper, struct fi_fabric_attr *attr,
		  struct fid_fabric **opened, void *context)
{
	const struct fi_provider *stock = bind_stock(wrapper);

	return stock ? stock->fabric(attr, opened, context) : -FI_ENODEV;
}

static void cleanup(struct wrapper *wrapper)
{
	exit_note_begun(&wrapper->affinity.exit);
	cache_free_at_exit(&wrapper->affinity.cache);
}

/* A provider's functions are not told whose they are, so each has its own. */
#define DEFINE_FUNCTIONS(n)                                                    \
	static int getinfo_##n(uint32_t version, const char *node,             \
			       const char *service, uint64_t flags,            \
			       const struct fi_info *hints,                    \
			       struct fi_info **info)                          \
	{                                                                      \
		return getinfo(&wrappers[n], version, node, service, flags,    \
			       hints, info);                                   \
	}                                                                      \
	static int fabric_##n(struct fi_fabric_attr *attr,                     \
			      struct fid_fabric **opened, void *context)       \
	{                                                                      \
		return fabric(&wrappers[n], attr, opened, context);            \
	}                                                                      \
	static void cleanup_##n(void)                                          \
	{                                                                      \
		cleanup(&wrappers[n]);                                         \
	}

#define FUNCTIONS(n)                                                           \
	{                                                                      \
		.getinfo = getinfo_##n, .fabric = fabric_##n,                  \
		.cleanup = cleanup_##n                                         \
	}

DEFINE_FUNCTIONS(0)
DEFINE_FUNCTIONS(1)
DEFINE_FUNCTIONS(2)

static const struct fi_provider functions[] = {FUNCTIONS(0), FUNCTIONS(1),
					       FUNCTIONS(2)};

_Static_assert(ARRAY_SIZE(functions) == NIC_KIND_COUNT,
	       "a kind lacks its functions");

static struct report not_attached(const struct nic_kind *kind,
				  struct obstacle obstacle)
{
	struct report report = {.id = REPORT_NOT_ATTACHED};

	snprintf(report.cause, sizeof(report.cause),
		 "not attached, so the %s NICs stay in stock order: %s",
		 kind->provider, obstacle.cause);
	snprintf(report.remedy, sizeof(report.remedy), "%s", obstacle.remedy);
	return report;
}

/* Only someone who asked for an order needs to hear that there is none. */
static bool will_be_missed(const struct nic_kind *kind, enum policy policy)
{
	return policy != POLICY_NONE && policy != POLICY_OFF &&
	       nic_kind_is_present(kind);
}

static struct fi_provider *attach(size_t index, const char *own_file)
{
	const struct nic_kind *kind = &nic_kinds[index];
	struct wrapper *wrapper = &wrappers[index];
	struct fi_provider *ours = &wrapper->affinity.provider;
	struct report report;
	enum policy policy;
	struct stock stock;
	bool is_set;

	affinity_start(&wrapper->affinity, kind, lookup);
	is_set = policy_look_up(kind->provider, lookup, &policy) > 0;
	if (policy == POLICY_OFF ||
	    (kind->opt_in && (!is_set || !nic_kind_is_present(kind))))
		return NULL;

	stock = stock_find(kind->provider, own_file);
	if (stock.obstacle.remedy) {
		report = not_attached(kind, stock.obstacle);
		if (will_be_missed(kind, policy))
			log_warning(ours, &report);
		else
			log_info(ours, report_line(&report).text);
		return NULL;
	}

	/* fi_affinity takes the presence of these as the sign of attachment. */
	for (enum setting setting = SETTING_POLICY + 1; setting < SETTING_COUNT;
	     setting++)
		param_define(ours, setting);

	wrapper->foreseen = stock.provider;
	ours->version = stock.version;
	ours->fi_version = stock.fi_version;
	ours->getinfo = functions[index].getinfo;
	ours->fabric = functions[index].fabric;
	ours->cleanup = functions[index].cleanup;
	return ours;
}

/* A copy that is named for one kind begins with that. */
static size_t first_kind(const char *own_file)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++) {
		struct span name = sysfs_last_name_in(span_of(own_file));

		if (span_skip(&name, "lib") &&
		    span_skip(&name, nic_kinds[i].provider) &&
		    span_is(name, PLUGIN_FILE_SUFFIX))
			return i;
	}
	return 0;
}

/* Even a log call would start our libfabric inside the other one. */
static void decline_other_libfabric(void)
{
	static bool logged;

	for (size_t i = 0; i < NIC_KIND_COUNT && !logged; i++) {
		const struct nic_kind *kind = &nic_kinds[i];
		enum policy policy;
		struct report report = not_attached(
			kind, (struct obstacle){
				      "this program has a libfabric of its own",
				      "make it use the shared libfabric.so.1"});

		policy_look_up(kind->provider, setting_from_environment,
			       &policy);
		logged = will_be_missed(kind, policy);
		if (logged)
			log_to_stderr(NULL, &report);
	}
}

struct fi_provider *fi_prov_ini(void);

/* libfabric calls it for each link to this file, and takes one provider. */
struct fi_provider *fi_prov_ini(void)
{
	static size_t tried;
	struct fi_provider *ours = NULL;
	Dl_info self;

	if (!tried)
		stderr_doubt_past();
	if (!scan_is_our_libfabric(__builtin_return_address(0))) {
		decline_other_libfabric();
		return NULL;
	}
	if (!dladdr(wrappers, &self))
		return NULL;
	while (!ours && tried < NIC_KIND_COUNT)
		ours = attach((first_kind(self.dli_fname) + tried++) %
				      NIC_KIND_COUNT,
			      self.dli_fname);
	return ours;
}
