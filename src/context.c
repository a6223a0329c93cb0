/* SPDX-License-Identifier: BSD-2-Clause */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <rdma/fi_errno.h>

#include "context.h"
#include "node/gather.h"
#include "node/process.h"
#include "policy/overrides.h"

void context_free(struct context *context)
{
	map_free(&context->map);
	node_forget(&context->node, NODE_ALL);
	settings_free(&context->settings);
}

void context_rescan(struct context *context)
{
	node_forget(&context->node, NODE_NICS);
}

void context_override(const struct context *context, struct node *node,
		      struct report *report)
{
	char *const *values = context->settings.values;

	override_speeds(node, values[SETTING_SPEED], report);
	override_excluded(node, values[SETTING_EXCLUDE], report);
}

int context_gather(struct context *context, unsigned int parts)
{
	const char *topology = context->settings.values[SETTING_TOPOLOGY];
	struct node *node = &context->node;
	bool had_nics = node->parts & NODE_NICS;
	int ret = node_gather(node, parts, topology, &context->report);

	if (!had_nics && node->parts & NODE_NICS)
		context_override(context, node, &context->report);
	return ret;
}

const struct policy *context_policy(struct context *context)
{
	const char *name = context->settings.values[SETTING_POLICY];
	const struct policy *policy = policy_find(name);

	if (!policy)
		report_line(&context->report, REPORT_WARN_JOB,
			    "FI_VERBS_NIC_AFFINITY_POLICY: unknown policy "
			    "\"%.80s\"; use " POLICY_NAMES,
			    name);
	return policy;
}

const struct policy *context_ranking_policy(struct context *context)
{
	const struct policy *policy = context_policy(context);

	return !policy || policy->rank ? policy : policy_find("auto");
}

bool context_can_rank(struct context *context, const struct policy *policy)
{
	char *const *values = context->settings.values;

	if (policy->rank && !values[SETTING_DEVICE])
		report_line(&context->report, REPORT_WARN_JOB,
			    "the %s policy needs a device; set "
			    "FI_VERBS_AFFINITY_DEVICE to " TARGET_FORMS,
			    policy->name);
	if (!values[SETTING_POLICY] && context_limit(context))
		report_line(&context->report, REPORT_WARN_JOB,
			    "FI_VERBS_NIC_AFFINITY_LIMIT needs a policy; set "
			    "FI_VERBS_NIC_AFFINITY_POLICY to auto or manual");
	return policy->rank && values[SETTING_DEVICE];
}

const char *context_target(const struct context *context)
{
	const char *device = context->settings.values[SETTING_DEVICE];

	return device ? device : "gpu:rank";
}

size_t context_limit(struct context *context)
{
	const char *text = context->settings.values[SETTING_LIMIT];
	int limit = 0;

	if (text && !span_to_int(span_of(text), &limit))
		report_line(&context->report, REPORT_WARN_JOB,
			    "FI_VERBS_NIC_AFFINITY_LIMIT \"%.80s\" is ignored; "
			    "give a whole number of NICs, or 0 for all",
			    text);
	return (size_t) limit;
}

static int read_map(struct context *context, struct map *map)
{
	int ret;

	if (!map->path) {
		report_line(&context->report, REPORT_WARN_JOB,
			    "the manual policy needs a map; set "
			    "FI_VERBS_NIC_AFFINITY_CONFIG to its file");
		return -FI_EINVAL;
	}
	ret = file_read(map->path, MAP_MAX_MIB, &map->text);
	if (ret && ret != -FI_ENOMEM) {
		report_line(&context->report, REPORT_WARN_JOB,
			    "cannot read map %s: %s; check "
			    "FI_VERBS_NIC_AFFINITY_CONFIG",
			    map->path, file_error(ret, MAP_MAX_MIB).text);
		return -FI_EINVAL;
	}
	if (!ret)
		ret = map_parse(map, &context->node, &context->report);
	if (!ret)
		ret = context_gather(context, map->needs);
	if (!ret)
		map_resolve(map, &context->node, &context->report);
	return ret;
}

int context_prepare(struct context *context, const struct policy *policy)
{
	unsigned int needs = policy->needs;
	int ret;

	if (needs & NODE_PLACES & ~context->node.parts &&
	    !node_can_place(&context->report))
		return -FI_ENOSYS;
	if (context->wants_distances && node_can_place(NULL))
		needs |= NODE_PLACES;

	ret = context_gather(context, needs);
	if (ret || !policy->needs_map || context->map.path)
		return ret;
	context->map.path = context->settings.values[SETTING_CONFIG];
	ret = read_map(context, &context->map);
	if (ret)
		map_free(&context->map);
	return ret;
}

int context_resolve(struct context *context, const char *text,
		    struct target *target)
{
	const char *origin = text ? "target" : "FI_VERBS_AFFINITY_DEVICE";
	struct node *node = &context->node;
	struct target_error error;
	int ret;

	if (!text)
		text = context_target(context);
	if (!target_parse(span_of(text), target)) {
		report_line(&context->report, REPORT_WARN,
			    "%s \"%.80s\" is not a device; give " TARGET_FORMS,
			    origin, text);
		return -FI_EINVAL;
	}

	ret = context_gather(context, target_needs(target));
	if (ret)
		return ret;
	if (!target_resolve(node, target, &error)) {
		report_line(&context->report, REPORT_WARN, "%s \"%.80s\": %s",
			    origin, text, error.text);
		return -FI_ENODEV;
	}
	if (target_is_by_number(target) &&
	    node->numbering.doubt == NUMBERING_MIXED_MODELS)
		report_line(&context->report, REPORT_WARN_JOB,
			    "the GPUs are of mixed models, which CUDA may "
			    "number otherwise; set "
			    "CUDA_DEVICE_ORDER=PCI_BUS_ID");
	node_locate(node, target->addr);
	return 0;
}

int context_decide(struct context *context, const struct policy *policy,
		   const struct node *node, const struct target *target,
		   struct ranking *ranking)
{
	int ret;

	*ranking = (struct ranking){0};
	if (!node_has_usable_nic(node)) {
		report_line(&context->report,
			    node_has_withheld_nic(node) ? REPORT_WARN :
							  REPORT_WARN_JOB,
			    node->nic_count ?
				    "every NIC is down, excluded or withheld "
				    "from this process; see ibstat" :
				    NO_RDMA_DEVICE);
		return -FI_ENODATA;
	}
	ret = ranking_init(ranking, node, target);
	if (!ret)
		ret = policy->rank(ranking, &context->map, &context->report);
	if (ret)
		ranking_free(ranking);
	return ret;
}

int context_rank(struct context *context, const struct policy *policy,
		 const char *target, struct ranking *ranking)
{
	struct target resolved;
	int ret = context_prepare(context, policy);

	*ranking = (struct ranking){0};
	if (!ret)
		ret = context_resolve(context, target, &resolved);
	return ret ? ret :
		     context_decide(context, policy, &context->node, &resolved,
				    ranking);
}

void warn_on_stderr(void *arg, enum report_level level, const char *line)
{
	char host[HOST_NAME_MAX + 1] = "";

	(void) arg;
	if (level == REPORT_WARN_JOB && process_local_rank() > 0)
		return;
	gethostname(host, sizeof(host) - 1);
	fprintf(stderr, "nicaff: %s: %s\n", host, line);
}
