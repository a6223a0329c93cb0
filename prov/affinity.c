/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <rdma/fi_errno.h>

#include "affinity.h"
#include "caller.h"
#include "log.h"
#include "params.h"
#include "policy/plan.h"
#include "read/job/launcher.h"

void affinity_start(struct affinity *affinity, const struct nic_kind *kind,
		    setting_lookup *lookup)
{
	affinity->provider.name = kind->provider;
	affinity->cache = (struct cache) CACHE_INIT(lookup, CONFIG_FOR_PLUGIN,
						    log_warning);
	affinity->cache.logger.arg = &affinity->provider;
	cache_name_kind(&affinity->cache, kind);
	param_define(&affinity->provider, SETTING_POLICY);
}

struct offer {
	const struct affinity *affinity;
	const struct fi_info *list;
	const struct nic *first; /* in the stock provider's order, or NULL */
};

static bool note_list(struct offer *offer, const struct fi_info *list,
		      struct machine *machine)
{
	offer->first = NULL;
	for (const struct fi_info *entry = list; entry && !offer->first;
	     entry = entry->next)
		offer->first = entry_nic(machine, entry);
	return info_mark_not_in_provider(list, machine);
}

/* A caller's hints may have thinned its list, and must not shape the plan. */
static void mark_not_in_provider(struct reader *reader, void *arg)
{
	struct offer *offer = arg;
	const struct fi_provider *stock = offer->affinity->stock;
	struct fi_info *all = NULL;
	int ret;

	if (note_list(offer, offer->list, reader->machine))
		return;
	exit_outlast(&offer->affinity->exit);
	ret = stock->getinfo(stock->fi_version, NULL, NULL, 0, NULL, &all);
	reader_note(reader, ret);

	/* A provider that fails has freed its list, and left the pointer. */
	if (ret)
		return;
	note_list(offer, all, reader->machine);
	fi_freeinfo(all);
}

static void log_speeds(const struct affinity *affinity,
		       const struct snapshot *snapshot)
{
	const struct machine *machine = &snapshot->machine;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];
		char line[512] = "";

		text_append(line, sizeof(line), "%s: ", nic->name);
		if (nic_mbps(nic))
			text_append(line, sizeof(line), "%s Gb/s,",
				    decimal_text(nic_mbps(nic)).text);
		else
			text_append(line, sizeof(line), "speed");
		text_append(line, sizeof(line), " from %s",
			    speed_reason(&snapshot->config, nic).text);
		text_mask_controls(line);
		log_info(&affinity->provider, line);
	}
}

static void log_order(const struct affinity *affinity, const struct plan *plan)
{
	const struct nic_ranking *ranking = plan->chosen;
	char line[512];

	snprintf(line, sizeof(line),
		 "%s ranking for %s:", policy_names[plan->input.policy],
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

static void log_summary(struct logger *logger, const struct plan *plan,
			const struct list_order *order)
{
	int rank = plan->input.process ? plan->input.process->local_rank :
					 read_local_rank();
	struct sentence line =
		plan_summary(order->slots ? plan : NULL, rank, order->limit);

	if (log_is_new(logger, line.text) &&
	    !span_is(span_of(secure_getenv(SUMMARY_VARIABLE)),
		     summary_digest(line.text).text))
		log_line_to_stderr(line.text);
}

static void announce(struct affinity *affinity, const struct snapshot *snapshot,
		     const struct decision *decision)
{
	struct logger *logger;
	enum caller caller = CALLER_OTHER;
	bool logs_info = log_takes_info(&affinity->provider);

	if (snapshot->config.verbose || logs_info)
		caller = caller_find();

	logger = cache_lock_logger(&affinity->cache);
	log_reports(logger, &snapshot->reports);
	log_plan_reports(logger, decision->plans[CALLER_OTHER]);
	log_plan_reports(logger, decision->plans[CALLER_MPI]);
	if (snapshot->config.verbose)
		log_summary(logger, decision->plans[caller],
			    &snapshot->orders[caller]);
	cache_unlock_logger(&affinity->cache);

	if (!logs_info)
		return;
	log_speeds(affinity, snapshot);
	if (snapshot->orders[caller].slots)
		log_order(affinity, decision->plans[caller]);
}

static void log_stock_order(struct affinity *affinity, int err)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	log_resource_error(cache_lock_logger(&affinity->cache), err,
			   "the NICs stay in stock order");
	cache_unlock_logger(&affinity->cache);
	pthread_setcancelstate(cancel_state, &cancel_state);
}

static struct snapshot *decide(struct affinity *affinity,
			       const struct fi_info *list)
{
	struct offer offer = {.affinity = affinity, .list = list};
	struct snapshot_request request = {
		.mark_not_in_provider = mark_not_in_provider, .arg = &offer};
	struct snapshot *snapshot;
	struct decision decision = {0};
	int ret = cache_read(&affinity->cache, request, &snapshot);

	if (!ret)
		ret = decision_make(&decision, snapshot, offer.first);
	if (ret) {
		log_stock_order(affinity, ret);
		cache_release(snapshot);
		snapshot = NULL;
	} else {
		cache_share(&affinity->cache, snapshot);
		announce(affinity, snapshot, &decision);
	}
	decision_free(&decision);
	return snapshot;
}

static void follow(struct affinity *affinity, const struct snapshot *snapshot,
		   const char *node, const struct fi_info *hints,
		   struct fi_info **list)
{
	const struct list_order *order = &snapshot->orders[CALLER_OTHER];

	/* With one NIC or no order, every caller gets the same list. */
	if (snapshot->machine.nic_count > 1 &&
	    (order->slots || snapshot->orders[CALLER_MPI].slots))
		order = &snapshot->orders[caller_find()];

	if (info_sort(list, order, SPEEDS_CORRECTED))
		log_stock_order(affinity, -FI_ENOMEM);
	else if (!info_call_names_address(node, hints))
		info_limit(list, order, order->limit, hints);
}

void affinity_apply(struct affinity *affinity, const char *node,
		    const struct fi_info *hints, struct fi_info **list)
{
	struct snapshot *snapshot = cache_get(&affinity->cache);
	int cancel_state;

	/* A cancellation while a file is read would leave a lock held. */
	if (!snapshot) {
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		snapshot = decide(affinity, *list);
		pthread_setcancelstate(cancel_state, &cancel_state);
	}

	if (snapshot)
		follow(affinity, snapshot, node, hints, list);
	cache_release(snapshot);
}
