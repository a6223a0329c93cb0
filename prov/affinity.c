/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <rdma/fi_errno.h>

#include "affinity.h"
#include "config/params.h"
#include "log.h"
#include "policy/policy.h"
#include "policy/reason.h"
#include "read/job/launcher.h"
#include "policy/overrides.h"

const char *affinity_start(struct affinity *affinity, const char *provider,
			   setting_lookup *lookup)
{
	const char *policy;

	affinity->provider.name = provider;
	affinity->cache = (struct cache) CACHE_INIT(lookup, CONFIG_FOR_PLUGIN,
						    log_warning);
	affinity->cache.logger.arg = &affinity->provider;
	cache_set_provider(&affinity->cache, provider);
	param_define(&affinity->provider, SETTING_POLICY);
	policy = lookup(provider, SETTING_POLICY);
	return span_trim(span_of(policy)).len ? policy : NULL;
}

struct offer {
	const struct fi_provider *stock;
	const struct fi_info *list;
};

/* A caller's hints may have thinned its list, and must not shape the plan. */
static void mark_not_in_provider(struct reader *reader, void *arg)
{
	const struct offer *offer = arg;
	struct fi_info *all = NULL;
	int ret;

	if (info_mark_not_in_provider(offer->list, reader->machine))
		return;
	ret = offer->stock->getinfo(offer->stock->fi_version, NULL, NULL, 0,
				    NULL, &all);
	reader_note(reader, ret);

	/* A provider that fails has freed its list, and left the pointer. */
	if (ret)
		return;
	info_mark_not_in_provider(all, reader->machine);
	fi_freeinfo(all);
}

static void log_speeds(const struct affinity *affinity,
		       const struct machine *machine)
{
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];
		char line[256] = "";

		text_append(line, sizeof(line), "%s: ", nic->name);
		if (nic_mbps(nic))
			text_append(line, sizeof(line), "%s Gb/s,",
				    decimal_text(nic_mbps(nic)).text);
		else
			text_append(line, sizeof(line), "speed");
		text_append(line, sizeof(line), " from %s",
			    nic_speed_origin(nic));
		text_mask_controls(line);
		log_info(&affinity->provider, line);
	}
}

static void log_order(const struct affinity *affinity, const struct plan *plan)
{
	const struct nic_ranking *ranking = plan->chosen;
	char line[512];

	snprintf(line, sizeof(line),
		 "%s ranking for %s:", plan->input.policy->name,
		 ranking->addr == PCI_NONE ? "cpu" :
					     pci_text(ranking->addr).text);
	log_info(&affinity->provider, line);
	for (size_t i = 0; i < plan->input.machine->nic_count; i++) {
		snprintf(line, sizeof(line), "%zu. %s: %s", i + 1,
			 ranking->candidates[i].nic->name,
			 ranking_reason(plan, ranking, i).text);
		text_mask_controls(line);
		log_info(&affinity->provider, line);
	}
}

static void log_summary(struct logger *logger, const struct config *config,
			const struct plan *plan)
{
	struct reason line =
		plan_summary(plan, read_local_rank(), config->limit);

	if (log_is_new(logger, line.text) &&
	    !span_is(span_of(secure_getenv(SUMMARY_VARIABLE)),
		     summary_digest(line.text).text))
		log_line_to_stderr(line.text);
}

static void announce(struct affinity *affinity, const struct snapshot *snapshot,
		     const struct plan *plan)
{
	struct logger *logger = cache_lock_logger(&affinity->cache);

	log_reports(logger, &snapshot->reports);
	log_plan_reports(logger, plan);
	if (snapshot->config.verbose)
		log_summary(logger, &snapshot->config, plan);
	cache_unlock_logger(&affinity->cache);

	if (!log_takes_info(&affinity->provider))
		return;
	log_speeds(affinity, &snapshot->machine);
	if (snapshot->order.slots)
		log_order(affinity, plan);
}

static int make_plan(struct snapshot *snapshot, struct plan *plan)
{
	struct plan_input input = snapshot_input(snapshot);
	struct target target;
	int ret = 0;

	overrides_check(&input.config->overrides, input.machine, NULL,
			&snapshot->reports);
	input.target = &target;
	if (input.policy && input.policy->plan &&
	    !snapshot_find_target(snapshot, NULL, &target, &snapshot->reports))
		ret = plan_make_for_list(plan, input);
	if (!ret)
		ret = list_order_init(&snapshot->order, input.machine, plan);
	return snapshot->reports.incomplete ? -FI_ENOMEM : ret;
}

static void log_stock_order(struct affinity *affinity, int err)
{
	log_resource_error(cache_lock_logger(&affinity->cache), err,
			   "the NICs stay in stock order");
	cache_unlock_logger(&affinity->cache);
}

static struct snapshot *decide(struct affinity *affinity,
			       const struct fi_info *list)
{
	struct offer offer = {affinity->stock, list};
	struct snapshot_request request = {
		.mark_not_in_provider = mark_not_in_provider, .arg = &offer};
	struct snapshot *snapshot;
	struct plan plan = {0};
	int ret = cache_read(&affinity->cache, request, &snapshot);

	if (!ret)
		ret = make_plan(snapshot, &plan);
	if (ret) {
		log_stock_order(affinity, ret);
		cache_release(snapshot);
		snapshot = NULL;
	} else {
		cache_share(&affinity->cache, snapshot);
		announce(affinity, snapshot, &plan);
	}
	plan_free(&plan);
	return snapshot;
}

void affinity_apply(struct affinity *affinity, const char *node,
		    const struct fi_info *hints, struct fi_info **list)
{
	struct snapshot *snapshot = cache_get(&affinity->cache);
	int cancel_state;

	/* A cancellation while a file is read would leave a lock held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!snapshot)
		snapshot = decide(affinity, *list);

	if (snapshot && info_sort(list, &snapshot->order, SPEEDS_CORRECTED))
		log_stock_order(affinity, -FI_ENOMEM);
	else if (snapshot && !info_call_names_address(node, hints))
		info_limit(list, &snapshot->order, snapshot->config.limit,
			   hints);
	cache_release(snapshot);
	pthread_setcancelstate(cancel_state, &cancel_state);
}
