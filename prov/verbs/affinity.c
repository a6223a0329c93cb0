/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "affinity.h"
#include "info/info.h"
#include "policy/reason.h"

static void log_speeds(struct context *context)
{
	for (size_t i = 0; i < context->node.nic_count; i++) {
		const struct nic *nic = &context->node.nics[i];

		if (nic_mbps(nic))
			report_line(&context->report, REPORT_INFO,
				    "%s: %s Gb/s, from %s", nic->name,
				    decimal_text(nic_mbps(nic)).text,
				    nic_speed_origin(nic));
		else
			report_line(&context->report, REPORT_INFO,
				    "%s: speed from %s", nic->name,
				    nic_speed_origin(nic));
	}
}

static void log_ranking(struct report *report, const struct policy *policy,
			const struct ranking *ranking)
{
	pci_addr_t addr = ranking->target.addr;

	report_line(report, REPORT_INFO, "%s ranking for %s:", policy->name,
		    addr == PCI_NONE ? "cpu" : pci_text(addr).text);
	for (size_t i = 0; i < ranking->node->nic_count; i++)
		report_line(report, REPORT_INFO, "%zu. %s: %s", i + 1,
			    ranking->ranks[i].nic->name,
			    ranking_reason(ranking, i).text);
}

static int rank(struct affinity *affinity)
{
	struct context *context = &affinity->context;
	const struct policy *policy = context_policy(context);
	int ret;

	if (!policy || !context_can_rank(context, policy))
		return 0;
	ret = context_rank(context, policy, NULL, &affinity->ranking);
	if (ret)
		return ret;
	affinity->limit = context_limit(context);
	if (context->report.verbose)
		log_ranking(&context->report, policy, &affinity->ranking);
	return 0;
}

void affinity_decide(struct affinity *affinity,
		     const char *(*lookup)(enum setting setting))
{
	struct context *context = &affinity->context;
	int ret = settings_complete(&context->settings, lookup);

	if (!ret)
		ret = context_gather(context, NODE_NICS);
	if (!ret) {
		log_speeds(context);
		ret = rank(affinity);
	}
	affinity->decided = ret != -FI_ENOMEM;
	if (!affinity->decided)
		report_line(&context->report, REPORT_WARN,
			    "out of memory, so the NICs stay in stock order");
}

void affinity_apply(const struct affinity *affinity,
		    const struct fi_info *hints, struct fi_info **list)
{
	info_correct_speeds(*list, &affinity->context.node);
	if (!affinity->ranking.ranks)
		return;
	info_reorder(list, &affinity->ranking);
	info_limit(list, affinity->limit, hints);
}

void affinity_rescan(struct affinity *affinity)
{
	ranking_free(&affinity->ranking);
	context_rescan(&affinity->context);
	affinity->decided = false;
}

void affinity_free(struct affinity *affinity)
{
	affinity_rescan(affinity);
	context_free(&affinity->context);
}
