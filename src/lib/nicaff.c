/* SPDX-License-Identifier: BSD-2-Clause */
/* The public functions: each call plans from the context's snapshot. */
#include <string.h>
#include <rdma/fi_errno.h>

#include "core/core.h"
#include "lib/lookup.h"
#include "nicaff.h"
#include "policy/plan.h"

struct nicaff {
	struct cache cache;
	void (*warn)(void *arg, const char *line);
	void *warn_arg;
};

/* A public NIC, and the text that it points to. */
struct owned_nic {
	struct nicaff_nic nic;
	char name[NIC_NAME_SIZE];
	struct pci_text pci;
	struct sentence reason;
};

/* All that one call holds. */
struct call {
	struct nicaff *ctx;
	const struct nic_kind *kind; /* that its arguments are about, or NULL */
	struct snapshot *snapshot;
	struct machine_view view;
	struct plan plan;
	struct reports reports;
	int cancel_state;
};

static const enum nicaff_distance public_distances[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = NICAFF_SAME_SWITCH,
	[DISTANCE_HOST_BRIDGE] = NICAFF_SAME_HOST_BRIDGE,
	[DISTANCE_NUMA] = NICAFF_SAME_NUMA_NODE,
	[DISTANCE_PACKAGE] = NICAFF_SAME_PACKAGE,
	[DISTANCE_SYSTEM] = NICAFF_SAME_MACHINE,
	[DISTANCE_UNKNOWN] = NICAFF_DISTANCE_UNKNOWN,
};

int nicaff_open(struct nicaff **ctx)
{
	if (!ctx)
		return -FI_EINVAL;
	*ctx = malloc(sizeof(**ctx));
	if (!*ctx)
		return -FI_ENOMEM;
	**ctx = (struct nicaff){.cache = CACHE_INIT(library_lookup,
						    CONFIG_FOR_QUESTIONS,
						    log_to_stderr)};
	return 0;
}

void nicaff_close(struct nicaff *ctx)
{
	if (ctx)
		cache_free(&ctx->cache);
	free(ctx);
}

int nicaff_set(struct nicaff *ctx, const char *variable, const char *value)
{
	enum setting setting;

	if (!ctx || !setting_of_variable(span_of(variable), &setting))
		return -FI_EINVAL;
	return cache_set(&ctx->cache, setting, value);
}

int nicaff_set_provider(struct nicaff *ctx, const char *provider)
{
	const struct nic_kind *kind = nic_kind_find(provider);

	if (!ctx || !kind)
		return -FI_EINVAL;
	cache_name_kind(&ctx->cache, provider ? kind : NULL);
	return 0;
}

static void log_to_caller(void *arg, const struct report *report)
{
	const struct nicaff *ctx = arg;

	ctx->warn(ctx->warn_arg, report_line(report).text);
}

void nicaff_set_log(struct nicaff *ctx,
		    void (*warn)(void *arg, const char *line), void *arg)
{
	struct logger *logger;

	if (!ctx)
		return;
	logger = cache_lock_logger(&ctx->cache);
	ctx->warn = warn;
	ctx->warn_arg = arg;
	logger->write = warn ? log_to_caller : NULL;
	logger->arg = ctx;
	cache_unlock_logger(&ctx->cache);
}

void nicaff_rescan(struct nicaff *ctx)
{
	if (ctx)
		cache_expire(&ctx->cache);
}

/* Reading a file is a cancellation point, and would leave a lock held. */
static struct call begin(struct nicaff *ctx)
{
	struct call call = {.ctx = ctx, .snapshot = cache_get(&ctx->cache)};

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call.cancel_state);
	return call;
}

static int end(struct call *call, int ret)
{
	struct logger *logger = cache_lock_logger(&call->ctx->cache);

	if (is_resource_error(ret)) {
		if (ret != -FI_ENOMEM)
			log_resource_error(logger, ret,
					   "the machine cannot be read");
	} else {
		log_reports(logger, &call->snapshot->reports);
		log_reports(logger, &call->reports);
		log_plan_reports(logger, &call->plan);
	}
	cache_unlock_logger(&call->ctx->cache);

	reports_free(&call->reports);
	plan_free(&call->plan);
	machine_view_free(&call->view);
	cache_release(call->snapshot);
	pthread_setcancelstate(call->cancel_state, &call->cancel_state);
	return ret;
}

static bool has_read(const struct call *call, const struct nic_kind *kind)
{
	return cache_would_read(&call->ctx->cache, kind, call->snapshot);
}

/* Returns whether the machine has NICs of that kind to turn to. */
static bool turn_to_kind(struct call *call, const struct nic_kind *kind)
{
	if (!kind || !(has_read(call, kind) || nic_kind_is_present(kind)))
		return false;
	call->kind = kind;
	return true;
}

static const struct nic_kind *kind_of_list(const struct fi_info *list)
{
	struct span layers = span_of(
		list->fabric_attr ? list->fabric_attr->prov_name : NULL);
	char core[16];

	span_copy(span_take_until(&layers, ";"), core, sizeof(core));
	return nic_kind_find(core);
}

static int need_parts(struct call *call, unsigned int parts, const char *target)
{
	unsigned int had = call->snapshot ? call->snapshot->machine.parts : 0;
	struct snapshot_request request = {
		.kind = call->kind,
		.parts = had | parts,
		.target = target,
		.nics_only = !((had | parts) & PART_PLACES)};
	int ret;

	if (has_read(call, call->kind) && !(parts & ~had))
		return 0;
	cache_release(call->snapshot);
	ret = cache_read(&call->ctx->cache, request, &call->snapshot);
	if (!ret)
		cache_share(&call->ctx->cache, call->snapshot);
	return ret;
}

static int read_for_target(struct call *call, const char *text, bool has_list)
{
	unsigned int parts = PART_PLACES | (has_list ? PART_NUMBERING : 0);
	const struct device *device;
	struct target target;
	int ret = need_parts(call, parts, text);

	if (ret)
		return ret;

	target = call->snapshot->config.target;
	if (text)
		target_parse(span_of(text), &target);
	if (target.kind == TARGET_INVALID)
		return 0;
	parts |= target_needs(&target);
	device = machine_device(&call->snapshot->machine, target.addr);
	if (device && !device->located)
		parts |= PART_EVERY_PLACE;
	return need_parts(call, parts, text);
}

static int view_machine(struct call *call, const struct fi_info *list,
			const char *target)
{
	int ret =
		info_view_machine(&call->view, list, &call->snapshot->machine);

	if (!ret && call->view.has_other_nics &&
	    !(call->snapshot->machine.parts & PART_EVERY_PLACE)) {
		machine_view_free(&call->view);
		call->view = (struct machine_view){0};
		ret = need_parts(call, PART_EVERY_PLACE, target);
		if (!ret)
			ret = info_view_machine(&call->view, list,
						&call->snapshot->machine);
	}
	if (!ret && call->view.has_other_nics)
		overrides_apply(&call->snapshot->config.overrides,
				&call->view.machine);
	return ret;
}

/* With a list, the plan is the one that the plugin would make for it. */
static int make_plan(struct call *call, const char *text,
		     const struct fi_info *list)
{
	struct plan_input input;
	struct target target;
	int ret;

	if (list)
		turn_to_kind(call, kind_of_list(list));
	ret = read_for_target(call, text, list);

	if (!ret && list)
		ret = view_machine(call, list, text);
	if (ret)
		return ret;

	input = snapshot_input(call->snapshot);
	input.target = &target;
	if (list)
		input.machine = &call->view.machine;
	overrides_check(input.config, input.machine, &call->snapshot->machine,
			&call->reports);
	if (input.policy == POLICY_INVALID)
		return -FI_EINVAL;

	ret = snapshot_find_target(call->snapshot, text, &target,
				   &call->reports);
	if (!ret)
		ret = list ? list_plan_make(&call->plan, input,
					    &call->view.machine.rails) :
			     plan_make(&call->plan, input);
	return ret || call->plan.chosen->assigned_count ? ret : -FI_ENODATA;
}

static int publish(const struct plan *plan, struct nicaff_nic **nics)
{
	size_t count = plan->input.machine->nic_count;
	struct owned_nic *owned = calloc(count, sizeof(*owned));

	if (!owned)
		return -FI_ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const struct nic_candidate *candidate =
			&plan->chosen->candidates[i];
		const struct nic *nic = candidate->nic;

		memcpy(owned[i].name, nic->name, sizeof(nic->name));
		owned[i].pci = pci_text(nic->addr);
		owned[i].reason = ranking_reason(plan, plan->chosen, i);
		owned[i].nic = (struct nicaff_nic){
			.next = i + 1 < count ? &owned[i + 1].nic : NULL,
			.name = owned[i].name,
			.pci = nic->addr == PCI_NONE ? NULL : owned[i].pci.text,
			.reason = owned[i].reason.text,
			.speed = nic_mbps(nic) * BITS_PER_MEGABIT,
			.distance = public_distances[candidate->distance.kind],
			.port = nic->port,
			.usable = candidate_is_assignable(candidate),
			.network = candidate_is_on_network(candidate),
			.own = candidate->assigned_place > 0,
		};
	}
	*nics = &owned->nic;
	return 0;
}

int nicaff_rank(struct nicaff *ctx, const char *target,
		struct nicaff_nic **nics)
{
	struct call call;
	int ret;

	if (!ctx || !nics)
		return -FI_EINVAL;
	*nics = NULL;
	call = begin(ctx);
	ret = make_plan(&call, target, NULL);
	return end(&call, ret ? ret : publish(&call.plan, nics));
}

void nicaff_free(struct nicaff_nic *nics)
{
	free(nics);
}

int nicaff_reorder(struct nicaff *ctx, const char *target,
		   struct fi_info **list)
{
	struct list_order order = {0};
	struct call call;
	int ret;

	if (!ctx || !list)
		return -FI_EINVAL;
	call = begin(ctx);
	ret = make_plan(&call, target, *list);
	if (!ret)
		ret = list_order_init(&order, call.plan.input.machine,
				      &call.plan);
	if (!ret)
		ret = info_sort(list, &order, SPEEDS_AS_THEY_ARE);
	free(order.slots);
	return end(&call, ret);
}

int nicaff_rails(struct nicaff *ctx, const char *target, struct fi_info *list,
		 struct fi_info **rails, size_t max)
{
	struct call call;
	int ret;

	if (!ctx || (max && !rails))
		return -FI_EINVAL;
	call = begin(ctx);
	ret = make_plan(&call, target, list);
	return end(&call,
		   ret ? ret :
			 (int) info_pick_rails(list, &call.plan, rails, max));
}

static int find_nic(struct call *call, const char *name, const struct nic **nic)
{
	int ret = need_parts(call, PART_NETWORKS, NULL);

	if (ret)
		return ret;
	*nic = machine_match_nic(&call->snapshot->machine,
				 span_trim(span_of(name)), NULL);
	return *nic ? 0 : -FI_ENODEV;
}

static int find_speed(struct call *call, const char *name, uint64_t *speed)
{
	const struct nic *nic;
	int ret = find_nic(call, name, &nic);

	for (size_t i = 0; ret == -FI_ENODEV && i < NIC_KIND_COUNT; i++)
		if (turn_to_kind(call, &nic_kinds[i]))
			ret = find_nic(call, name, &nic);
	if (!is_resource_error(ret))
		overrides_check(&call->snapshot->config,
				&call->snapshot->machine, NULL, &call->reports);
	if (ret)
		return ret;
	*speed = nic_mbps(nic) * BITS_PER_MEGABIT;
	return *speed ? 0 : -FI_ENODATA;
}

int nicaff_speed(struct nicaff *ctx, const char *nic, uint64_t *speed)
{
	struct call call;

	if (!ctx || !nic || !speed)
		return -FI_EINVAL;
	call = begin(ctx);
	return end(&call, find_speed(&call, nic, speed));
}
