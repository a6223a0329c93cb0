/* SPDX-License-Identifier: BSD-2-Clause */
/* The public functions: a lock around a context. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "context.h"
#include "info/info.h"
#include "nicaff.h"
#include "node/gather.h"
#include "policy/reason.h"

struct nicaff {
	pthread_mutex_t lock;
	int cancel_state; /* of the thread that holds the lock */
	struct context context;
	void (*warn)(void *arg, const char *line);
	void *warn_arg;
};

/* A public NIC, and the text that it points to. */
struct owned_nic {
	struct nicaff_nic nic;
	char name[NIC_NAME_SIZE];
	struct pci_text pci;
	struct reason reason;
};

/* A ranking of a caller's list, which may bring NICs of its own. */
struct list_ranking {
	struct node view;
	struct ranking ranking;
};

static const enum nicaff_distance public_distances[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = NICAFF_SAME_SWITCH,
	[DISTANCE_HOST_BRIDGE] = NICAFF_SAME_HOST_BRIDGE,
	[DISTANCE_NUMA] = NICAFF_SAME_NUMA_NODE,
	[DISTANCE_PACKAGE] = NICAFF_SAME_PACKAGE,
	[DISTANCE_SYSTEM] = NICAFF_SAME_MACHINE,
	[DISTANCE_UNKNOWN] = NICAFF_DISTANCE_UNKNOWN,
};

/* Reading a file is a cancellation point, and would leave the lock held. */
static void lock(struct nicaff *ctx)
{
	pthread_mutex_lock(&ctx->lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &ctx->cancel_state);
}

static int unlock(struct nicaff *ctx, int ret)
{
	int state = ctx->cancel_state;

	pthread_mutex_unlock(&ctx->lock);
	pthread_setcancelstate(state, &state);
	return ret;
}

int nicaff_open(struct nicaff **ctx)
{
	if (!ctx)
		return -FI_EINVAL;
	*ctx = calloc(1, sizeof(**ctx));
	if (!*ctx)
		return -FI_ENOMEM;
	pthread_mutex_init(&(*ctx)->lock, NULL);
	(*ctx)->context.report.emit = warn_on_stderr;
	(*ctx)->context.wants_distances = true;
	return 0;
}

void nicaff_close(struct nicaff *ctx)
{
	if (!ctx)
		return;
	context_free(&ctx->context);
	pthread_mutex_destroy(&ctx->lock);
	free(ctx);
}

int nicaff_set(struct nicaff *ctx, const char *variable, const char *value)
{
	for (enum setting setting = 0; ctx && setting < SETTING_COUNT;
	     setting++) {
		if (!span_is(span_of(variable),
			     setting_names[setting].variable))
			continue;
		lock(ctx);
		context_rescan(&ctx->context);
		if (setting == SETTING_CONFIG)
			map_free(&ctx->context.map);
		if (setting == SETTING_TOPOLOGY)
			node_forget(&ctx->context.node, NODE_ALL);
		return unlock(ctx, settings_set(&ctx->context.settings, setting,
						value));
	}
	return -FI_EINVAL;
}

static void warn_caller(void *arg, enum report_level level, const char *line)
{
	const struct nicaff *ctx = arg;

	(void) level;
	ctx->warn(ctx->warn_arg, line);
}

void nicaff_set_log(struct nicaff *ctx,
		    void (*warn)(void *arg, const char *line), void *arg)
{
	if (!ctx)
		return;
	lock(ctx);
	ctx->warn = warn;
	ctx->warn_arg = arg;
	ctx->context.report.emit = warn ? warn_caller : NULL;
	ctx->context.report.arg = ctx;
	unlock(ctx, 0);
}

void nicaff_rescan(struct nicaff *ctx)
{
	if (!ctx)
		return;
	lock(ctx);
	context_rescan(&ctx->context);
	unlock(ctx, 0);
}

static int rank_list(struct context *context, const char *text,
		     const struct fi_info *list, struct list_ranking *out)
{
	struct node *node = &context->node;
	const struct policy *policy;
	struct target target;
	int ret;

	ret = settings_complete(&context->settings, setting_from_environment);
	if (ret)
		return ret;
	policy = context_ranking_policy(context);
	ret = policy ? context_prepare(context, policy) : -FI_EINVAL;
	if (!ret)
		ret = context_resolve(context, text, &target);
	if (!ret)
		ret = info_view_of_node(list, node, &out->view);
	if (ret)
		return ret;

	if (out->view.nics) {
		node = &out->view;
		context_override(context, node, NULL);
		for (size_t i = 0; i < node->nic_count; i++)
			node_locate(node, node->nics[i].addr);
	}
	return context_decide(context, policy, node, &target, &out->ranking);
}

static void list_ranking_free(struct list_ranking *ranked)
{
	ranking_free(&ranked->ranking);
	free(ranked->view.nics);
}

static int publish(const struct ranking *ranking, struct nicaff_nic **nics)
{
	size_t count = ranking->node->nic_count;
	struct owned_nic *owned = calloc(count, sizeof(*owned));

	if (!owned)
		return -FI_ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const struct rank *rank = &ranking->ranks[i];
		const struct nic *nic = rank->nic;

		memcpy(owned[i].name, nic->name, sizeof(nic->name));
		owned[i].pci = pci_text(nic->addr);
		owned[i].reason = ranking_reason(ranking, i);
		owned[i].nic = (struct nicaff_nic){
			.next = i + 1 < count ? &owned[i + 1].nic : NULL,
			.name = owned[i].name,
			.pci = nic->addr == PCI_NONE ? NULL : owned[i].pci.text,
			.reason = owned[i].reason.text,
			.speed = nic_mbps(nic) * BITS_PER_MEGABIT,
			.distance = public_distances[rank->distance.kind],
			.port = nic->port,
			.usable = nic_is_usable(nic),
		};
	}
	*nics = &owned->nic;
	return 0;
}

int nicaff_rank(struct nicaff *ctx, const char *target,
		struct nicaff_nic **nics)
{
	struct list_ranking ranked = {0};
	int ret;

	if (!ctx || !nics)
		return -FI_EINVAL;
	*nics = NULL;
	lock(ctx);
	ret = rank_list(&ctx->context, target, NULL, &ranked);
	if (!ret)
		ret = publish(&ranked.ranking, nics);
	list_ranking_free(&ranked);
	return unlock(ctx, ret);
}

void nicaff_free(struct nicaff_nic *nics)
{
	free(nics);
}

int nicaff_reorder(struct nicaff *ctx, const char *target,
		   struct fi_info **list)
{
	struct list_ranking ranked = {0};
	int ret;

	if (!ctx || !list)
		return -FI_EINVAL;
	lock(ctx);
	ret = rank_list(&ctx->context, target, *list, &ranked);
	if (!ret)
		info_reorder(list, &ranked.ranking);
	list_ranking_free(&ranked);
	return unlock(ctx, ret);
}

int nicaff_rails(struct nicaff *ctx, const char *target, struct fi_info *list,
		 struct fi_info **rails, size_t max)
{
	struct list_ranking ranked = {0};
	int ret;

	if (!ctx || (max && !rails))
		return -FI_EINVAL;
	lock(ctx);
	ret = rank_list(&ctx->context, target, list, &ranked);
	if (!ret)
		ret = (int) info_pick_rails(list, &ranked.ranking, rails, max);
	list_ranking_free(&ranked);
	return unlock(ctx, ret);
}

static int find_speed(struct context *context, const char *name,
		      uint64_t *speed)
{
	const struct nic *nic;
	int ret;

	ret = settings_complete(&context->settings, setting_from_environment);
	if (!ret)
		ret = context_gather(context, NODE_NICS);
	if (ret)
		return ret;
	nic = node_match_nic(&context->node, span_trim(span_of(name)), NULL);
	if (!nic)
		return -FI_ENODEV;
	*speed = nic_mbps(nic) * BITS_PER_MEGABIT;
	return *speed ? 0 : -FI_ENODATA;
}

int nicaff_speed(struct nicaff *ctx, const char *nic, uint64_t *speed)
{
	if (!ctx || !nic || !speed)
		return -FI_EINVAL;
	lock(ctx);
	return unlock(ctx, find_speed(&ctx->context, nic, speed));
}
